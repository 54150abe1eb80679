#include "frontend/queues/policy/permissions.h"

#include <string.h>

#include "common/policy/decide.h"
#include "frontend/api/errors.h"
#include "frontend/api/names.h"
#include "frontend/api/text.h"

static bool check_action(const char *action, struct arena *arena, GError **error)
{
    const enum grant grant = strcmp(action, "*") == 0 ? GRANT_POSSIBLE : policy_grant(action);
    if (grant == GRANT_NO_SUCH_ACTION || g_str_has_suffix(action, "Batch"))
        return api_refuse_value(error, "ActionName", arena_printf(arena, "SQS:%s", action),
                                "Please refer to the appropriate WSDL for a list of valid actions.");
    if (grant == GRANT_OWNER_ONLY)
        return api_refuse_value(error, "ActionName", arena_printf(arena, "SQS:%s", action),
                                "Only the queue owner is allowed to invoke this action.");
    return true;
}

static bool check(const struct permission *permission, struct arena *arena, GError **error)
{
    const char *label = permission->label;
    if (*label == '\0' || text_find_forbidden(label, strlen(label)) != NULL)
        return api_refuse(
            error, API_INVALID_PARAMETER_VALUE,
            "Value for parameter Label is invalid. Reason: It is empty, or has a character that "
            "SQS does not allow.");
    for (const cJSON *action = permission->actions->child; action != NULL; action = action->next) {
        if (!check_action(action->valuestring, arena, error))
            return false;
    }
    for (const cJSON *account = permission->accounts->child; account != NULL; account = account->next) {
        if (!is_account_id(account->valuestring))
            return api_refuse_value(error, "PrincipalId", arena_printf(arena, "[%s]", account->valuestring),
                                    "Unable to verify.");
    }
    return true;
}

/* One string for one item, and otherwise an array. */
static cJSON *wrap_each(const cJSON *items, const char *prefix, const char *suffix)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (const cJSON *item = items->child; item != NULL; item = item->next) {
        g_autofree char *text = g_strconcat(prefix, item->valuestring, suffix, NULL);
        cJSON_AddItemToArray(list, cJSON_CreateString(text));
    }
    return list_size(list) == 1 ? cJSON_DetachItemFromArray(list, 0) : g_steal_pointer(&list);
}

static cJSON *make_statement(const struct permission *permission, const char *queue_arn)
{
    cJSON *statement = cJSON_CreateObject();
    cJSON_AddStringToObject(statement, "Sid", permission->label);
    cJSON_AddStringToObject(statement, "Effect", "Allow");
    cJSON_AddItemToObject(cJSON_AddObjectToObject(statement, "Principal"), "AWS",
                          wrap_each(permission->accounts, "arn:aws:iam::", ":root"));
    cJSON_AddItemToObject(statement, "Action", wrap_each(permission->actions, "SQS:", ""));
    cJSON_AddStringToObject(statement, "Resource", queue_arn);
    return statement;
}

static cJSON *make_document(const char *id)
{
    cJSON *document = cJSON_CreateObject();
    cJSON_AddStringToObject(document, "Version", "2008-10-17");
    cJSON_AddStringToObject(document, "Id", id);
    cJSON_AddArrayToObject(document, "Statement");
    return document;
}

/* Makes a lone statement an array of one. */
static cJSON *statements_of(cJSON *document)
{
    if (!cJSON_IsArray(tree_get(document, "Statement"))) {
        cJSON *lone = cJSON_DetachItemFromObjectCaseSensitive(document, "Statement");
        cJSON_AddItemToArray(cJSON_AddArrayToObject(document, "Statement"), lone);
    }
    return cJSON_GetObjectItemCaseSensitive(document, "Statement");
}

static cJSON *find_label(const cJSON *statements, const char *label)
{
    for (cJSON *statement = statements->child; statement != NULL; statement = statement->next) {
        if (g_strcmp0(tree_text(statement, "Sid"), label) == 0)
            return statement;
    }
    return NULL;
}

bool permission_add(Pb__Queue *queue, const struct permission *permission, const char *region,
                    struct arena *arena, GError **error)
{
    if (!check(permission, arena, error))
        return false;
    const char *arn = queue_arn_make(arena, region, queue->settings->name);
    g_autoptr(cJSON) document = *queue->policy == '\0'
                                    ? make_document(arena_printf(arena, "%s/SQSDefaultPolicy", arn))
                                    : json_document_parse(queue->policy);
    cJSON *statements = statements_of(document);
    if (find_label(statements, permission->label) != NULL)
        return api_refuse_value(error, "Label", permission->label, "Already exists.");
    cJSON_AddItemToArray(statements, make_statement(permission, arn));
    return policy_set(queue, document, arena, error);
}

bool permission_remove(Pb__Queue *queue, const char *label, struct arena *arena, GError **error)
{
    if (*queue->policy == '\0')
        return api_refuse_value(error, "Label", label, "can't find label.");
    g_autoptr(cJSON) document = json_document_parse(queue->policy);
    cJSON *statements = statements_of(document);
    cJSON *statement = find_label(statements, label);
    if (statement == NULL)
        return api_refuse_value(error, "Label", label, "can't find label on existing policy.");
    cJSON_Delete(cJSON_DetachItemViaPointer(statements, statement));
    return policy_set(queue, statements->child == NULL ? NULL : document, arena, error);
}
