#include "frontend/server/dispatch.h"

#include <string.h>

#include "frontend/api/names.h"
#include "frontend/api/tree.h"
#include "frontend/faults/dials.h"
#include "frontend/protocol/json_input.h"
#include "frontend/protocol/query_input.h"
#include "frontend/queues/access.h"

#define SQS_TARGET "AmazonSQS."
#define ADMIN_TARGET "Tercet."
#define SQS_NAMESPACE "http://queue.amazonaws.com/doc/2012-11-05/"
#define STS_NAMESPACE "https://sts.amazonaws.com/doc/2011-06-15/"

static bool has_form_body(const struct http_request *request)
{
    return http_request_has_type(request, "Content-Type", "application/x-www-form-urlencoded");
}

static bool refuse_protocol(GError **error)
{
    return api_refuse(error, API_NEITHER_PROTOCOL, "The request is neither AWS JSON 1.0 nor Query.");
}

static bool tell_protocol(struct dispatch *dispatch, GError **error)
{
    const struct http_request *request = &dispatch->request;
    const bool post = strcmp(request->method, "POST") == 0;
    const bool action_in_query = form_get(&request->query, "Action") != NULL;
    if (post && !action_in_query &&
        http_request_has_type(request, "Content-Type", "application/x-amz-json-1.0")) {
        dispatch->reply.protocol = PROTOCOL_JSON;
        return true;
    }
    dispatch->reply.xml_namespace = SQS_NAMESPACE;
    dispatch->reply.protocol =
        http_request_has_type(request, "Accept", "application/json") ? PROTOCOL_QUERY_JSON : PROTOCOL_QUERY;
    const bool is_query = post ? action_in_query || has_form_body(request)
                               : action_in_query && strcmp(request->method, "GET") == 0;
    return is_query || refuse_protocol(error);
}

bool dispatch_admit(struct dispatch *dispatch, const struct verifier *verifier, GError **error)
{
    return tell_protocol(dispatch, error) &&
           claim_read(&dispatch->claim, &dispatch->call.arena, &dispatch->request, error) &&
           verifier_admit(verifier, &dispatch->claim, (time_t)(dispatch->call.env->wall_ms / 1000), error);
}

/* With no dot segments or doubled slashes, as it was signed. */
static const char *path_as_url(struct dispatch *dispatch)
{
    g_autofree char *normal = http_path_normalise(dispatch->request.path);
    g_autofree char *path = g_uri_unescape_string(normal, NULL);
    return path == NULL || strcmp(path, "/") == 0 ? "" : arena_strdup(&dispatch->call.arena, path);
}

static bool is_on_queue_path(struct dispatch *dispatch)
{
    const char *url = path_as_url(dispatch);
    return *url != '\0' && queue_url_parse(&dispatch->call.arena, url, "") != NULL;
}

static cJSON *refuse_action(const char *name, GError **error)
{
    api_refuse(error, API_INVALID_ACTION, "The action %s is not valid for this endpoint.", name);
    return NULL;
}

static cJSON *decode_json(struct dispatch *dispatch, const char *target, char *body, size_t size,
                          GError **error)
{
    if (target == NULL) {
        api_refuse(error, API_INVALID_ACTION, "The request must name its action in X-Amz-Target.");
        return NULL;
    }
    const char *name = target;
    if (g_str_has_prefix(target, SQS_TARGET))
        dispatch->action = action_find(SERVICE_SQS, name += strlen(SQS_TARGET));
    else if (g_str_has_prefix(target, ADMIN_TARGET))
        dispatch->action = action_find(SERVICE_ADMIN, name += strlen(ADMIN_TARGET));
    else
        dispatch->reply.foreign = true;
    if (dispatch->action == NULL)
        return refuse_action(name, error);
    return json_input_parse(&dispatch->call.arena, body, size, error);
}

static cJSON *decode_query(struct dispatch *dispatch, char *body, size_t size, GError **error)
{
    struct arena *arena = &dispatch->call.arena;
    struct form form = dispatch->request.query;
    if (has_form_body(&dispatch->request) && !form_parse(&form, arena, body, size, error))
        return NULL;
    const char *name = form_get(&form, "Action");
    if (name == NULL) {
        refuse_protocol(error);
        return NULL;
    }
    const struct action *action = action_find(SERVICE_SQS, name);
    if (action == NULL && (action = action_find(SERVICE_STS, name)) != NULL)
        dispatch->reply.xml_namespace = STS_NAMESPACE;
    if (action == NULL || (action->root_only && is_on_queue_path(dispatch)))
        return refuse_action(name, error);
    dispatch->action = action;
    return query_input_build(arena, &form, action->input, error);
}

static bool check_service(const struct dispatch *dispatch, GError **error)
{
    const struct action *action = dispatch->action;
    const char *signing_name = action->service == SERVICE_STS ? "sts" : "sqs";
    if (strcmp(dispatch->claim.service, signing_name) != 0)
        return api_refuse(error, API_SIGNATURE_DOES_NOT_MATCH,
                          "Credential should be scoped to correct service: '%s'.", signing_name);
    return action->service != SERVICE_ADMIN || action->counts_as != NULL || dispatch->call.caller->admin ||
           api_refuse(error, API_ACCESS_DENIED, ADMIN_TARGET "%s needs an admin key, and %s is not one.",
                      action->name, dispatch->call.caller->key);
}

static bool take_input(struct dispatch *dispatch, cJSON *input, GError **error)
{
    if (!shape_check(dispatch->action->input, input, error))
        return false;
    dispatch->call.action = dispatch->action->name;
    dispatch->call.input = input;
    return true;
}

static bool make_call(struct dispatch *dispatch, struct verifier *verifier, char *body, size_t size,
                      GError **error)
{
    struct call *call = &dispatch->call;
    call->caller =
        verifier_identify(verifier, &call->arena, &dispatch->request, &dispatch->claim, body, size, error);
    if (call->caller == NULL)
        return false;
    const char *target = http_request_header(&dispatch->request, "X-Amz-Target");
    cJSON *input = dispatch->reply.protocol == PROTOCOL_JSON
                       ? decode_json(dispatch, target, body, size, error)
                       : decode_query(dispatch, body, size, error);
    call->trace_header = http_request_header(&dispatch->request, "X-Amzn-Trace-Id");
    return input != NULL && check_service(dispatch, error) && take_input(dispatch, input, error);
}

static void found_queue(void *context, Pb__Status status, struct queue *queue)
{
    struct dispatch *dispatch = context;
    struct call *call = &dispatch->call;
    if (status != PB__STATUS__OK) {
        call_fail_status(call, status);
        return;
    }
    call->queue = queue_ref(queue);
    const char *counts_as = dispatch->action->counts_as;
    if (access_require(call, counts_as != NULL ? counts_as : call->action, queue_record(queue)))
        dials_run(call, dispatch->action->handle);
}

static void find_queue(struct dispatch *dispatch)
{
    struct call *call = &dispatch->call;
    const char *url = tree_text(call->input, "QueueUrl");
    if (url == NULL)
        url = path_as_url(dispatch);
    const char *full_name = queue_url_parse(&call->arena, url, call->caller->account);
    if (!call_require_account(call, full_name == NULL ? "" : full_name_account(&call->arena, full_name)))
        return;
    const char *name = full_name_queue(full_name);
    if (is_plain_name(name) || is_fifo_name(name))
        router_find_queue(call->router, full_name, found_queue, dispatch);
    else
        call_fail_status(call, PB__STATUS__NO_SUCH_QUEUE);
}

static void start_action(struct dispatch *dispatch)
{
    if (shape_find(dispatch->action->input, "QueueUrl") != NULL)
        find_queue(dispatch);
    else
        dispatch->action->handle(&dispatch->call);
}

void dispatch_run(struct dispatch *dispatch, struct verifier *verifier, char *body, size_t size)
{
    GError *error = NULL;
    if (make_call(dispatch, verifier, body, size, &error))
        start_action(dispatch);
    else
        call_refuse(&dispatch->call, error);
}

void dispatch_run_trusted(struct dispatch *dispatch, const char *target, char *body, size_t size)
{
    GError *error = NULL;
    dispatch->request.path = "/";
    cJSON *input = decode_json(dispatch, target, body, size, &error);
    if (input != NULL && take_input(dispatch, input, &error))
        start_action(dispatch);
    else
        call_refuse(&dispatch->call, error);
}
