#include "frontend/protocol/reply.h"

#include <string.h>

#include "common/base/check.h"
#include "frontend/api/tree.h"
#include "frontend/protocol/json_output.h"
#include "frontend/protocol/xml_output.h"

enum {
    FIRST_BUFFER_BYTES = 16 * 1024 /* Holds ten messages of 1 KiB without growing. */
};

static const char *const content_types[] = {
    [PROTOCOL_JSON] = "application/x-amz-json-1.0",
    [PROTOCOL_QUERY] = "text/xml",
    [PROTOCOL_QUERY_JSON] = "application/json",
};

/* Takes `body`. */
static struct reply reply_of_text(const struct reply_context *context, GString *body)
{
    struct reply reply = {.status = 200, .content_type = content_types[context->protocol], .size = body->len};
    reply.body = g_string_free(body, false);
    return reply;
}

static struct reply reply_of_json(const struct reply_context *context, const cJSON *document)
{
    GString *out = g_string_sized_new(FIRST_BUFFER_BYTES - 1);
    json_write(out, document);
    return reply_of_text(context, out);
}

static GString *start_xml(const struct reply_context *context, const char *root)
{
    GString *out = g_string_sized_new(FIRST_BUFFER_BYTES - 1);
    g_string_printf(out, "<?xml version=\"1.0\"?><%sResponse xmlns=\"%s\">", root, context->xml_namespace);
    return out;
}

static struct reply xml_result(const struct reply_context *context, const char *action,
                               const struct member *shape, const cJSON *output)
{
    GString *out = start_xml(context, action);
    if (output != NULL)
        xml_write_structure(out, arena_printf(context->arena, "%sResult", action), shape, output);
    g_string_append_printf(out, "<ResponseMetadata><RequestId>%s</RequestId></ResponseMetadata></%sResponse>",
                           context->request_id, action);
    return reply_of_text(context, out);
}

/* Adds a copy of `value` that shares its children. */
static cJSON *add_alias(struct arena *arena, cJSON *parent, const char *key, const cJSON *value)
{
    cJSON *alias = tree_add(arena, parent, key, value->type);
    alias->child = value->child;
    alias->valuestring = value->valuestring;
    alias->valueint = value->valueint;
    alias->valuedouble = value->valuedouble;
    return alias;
}

/* Query's own JSON is its XML in another spelling: a map is a list of pairs. */
static void add_query_json(struct arena *arena, cJSON *parent, const char *key, const struct member *shape,
                           const cJSON *value)
{
    if (shape == NULL) {
        add_alias(arena, parent, key, value);
        return;
    }
    cJSON *structure = tree_add(arena, parent, key, cJSON_Object);
    for (const cJSON *child = value->child; child != NULL; child = child->next) {
        const struct member *member = shape_find(shape, child->string);
        if (member == NULL)
            add_alias(arena, structure, child->string, child);
        if (member == NULL || child->child == NULL)
            continue;
        const char *name = strcmp(member->name, "Messages") == 0 ? "messages" : member->name;
        cJSON *list = tree_add(arena, structure, name, cJSON_Array);
        for (const cJSON *element = child->child; element != NULL; element = element->next) {
            cJSON *holder = member->form == FORM_MAP ? tree_add(arena, list, NULL, cJSON_Object) : list;
            if (holder != list)
                tree_add_text(arena, holder, member->key, element->string);
            add_query_json(arena, holder, "Value", member->shape, element);
        }
    }
}

static struct reply query_json_result(const struct reply_context *context, const char *action,
                                      const struct member *shape, const cJSON *output)
{
    struct arena *arena = context->arena;
    cJSON *document = tree_add(arena, NULL, NULL, cJSON_Object);
    cJSON *response = tree_add(arena, document, arena_printf(arena, "%sResponse", action), cJSON_Object);
    if (output != NULL)
        add_query_json(arena, response, arena_printf(arena, "%sResult", action), shape, output);
    tree_add_text(arena, tree_add(arena, response, "ResponseMetadata", cJSON_Object), "RequestId",
                  context->request_id);
    return reply_of_json(context, document);
}

static struct reply json_result(const struct reply_context *context, const struct member *shape,
                                const cJSON *output)
{
    if (output == NULL)
        return reply_of_text(context, g_string_new(NULL));
    cJSON *document = tree_add(context->arena, NULL, NULL, cJSON_Object);
    for (const cJSON *value = output->child; value != NULL; value = value->next) {
        if (value->child != NULL || shape_find(shape, value->string) == NULL)
            add_alias(context->arena, document, value->string, value);
    }
    return reply_of_json(context, document);
}

struct reply reply_result(const struct reply_context *context, const char *action, const struct member *shape,
                          const cJSON *output)
{
    switch (context->protocol) {
    case PROTOCOL_JSON:
        return json_result(context, shape, output);
    case PROTOCOL_QUERY:
        return xml_result(context, action, shape, output);
    case PROTOCOL_QUERY_JSON:
        return query_json_result(context, action, shape, output);
    }
    UNREACHABLE();
}

static const char *side_at_fault(const GError *error)
{
    return api_error_is_senders(error->code) ? "Sender" : "Receiver";
}

static struct reply json_error(const struct reply_context *context, const GError *error)
{
    const struct api_error_row *row = api_error_row(error->code);
    const bool capital = error->code == API_ACCESS_DENIED || error->code == API_MALFORMED_INPUT;
    cJSON *document = tree_add(context->arena, NULL, NULL, cJSON_Object);
    tree_add_text(context->arena, document, "__type", row->json_type);
    tree_add_text(context->arena, document, capital ? "Message" : "message", error->message);
    struct reply reply = reply_of_json(context, document);
    if (!context->foreign)
        reply.query_error = arena_printf(context->arena, "%s;%s", row->query_code, side_at_fault(error));
    return reply;
}

static struct reply query_error(const struct reply_context *context, const GError *error)
{
    struct arena *arena = context->arena;
    cJSON *document = tree_add(arena, NULL, NULL, cJSON_Object);
    cJSON *fields = tree_add(arena, document, "Error", cJSON_Object);
    tree_add_text(arena, fields, "Type", side_at_fault(error));
    tree_add_text(arena, fields, "Code", api_error_row(error->code)->query_code);
    tree_add_text(arena, fields, "Message",
                  error->code == API_QUEUE_DOES_NOT_EXIST
                      ? "The specified queue does not exist for this wsdl version."
                      : error->message);
    if (context->protocol == PROTOCOL_QUERY_JSON) {
        tree_add_text(arena, document, "RequestId", context->request_id);
        return reply_of_json(context, document);
    }
    tree_add(arena, fields, "Detail", cJSON_Object);
    GString *out = start_xml(context, "Error");
    xml_write_structure(out, "Error", NULL, fields);
    xml_write_text(out, "RequestId", context->request_id);
    return reply_of_text(context, g_string_append(out, "</ErrorResponse>"));
}

static struct reply bare_error(const GError *error)
{
    char *body = g_strdup_printf("<%s/>", api_error_row(error->code)->query_code);
    return (struct reply){.body = body, .size = strlen(body)};
}

struct reply reply_error(const struct reply_context *context, const GError *error)
{
    struct reply reply;
    if (error->code == API_NEITHER_PROTOCOL)
        reply = bare_error(error);
    else if (context->protocol == PROTOCOL_JSON)
        reply = json_error(context, error);
    else
        reply = query_error(context, error);
    reply.status = api_error_row(error->code)->http_status;
    return reply;
}
