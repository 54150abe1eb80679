#include "frontend/server/exchange.h"

#include <string.h>

#include "common/base/check.h"
#include "common/http/clients.h"
#include "frontend/api/text.h"
#include "frontend/api/tree.h"
#include "frontend/console/console.h"
#include "frontend/server/dispatch.h"

enum {
    /* A refused body is read and dropped up to here, since many clients see no reply that comes while
     * they are still sending. */
    DISCARD_BYTES_MAX = 4 * UPLOAD_BYTES_MAX,
};

enum phase {
    PHASE_HEAD,
    PHASE_BODY,
    PHASE_CALL,
    PHASE_SUSPENDED,
    PHASE_ANSWERED,
};

struct exchange {
    struct dispatch dispatch; /* First, as the call is in it, so that a call is also its exchange. */
    struct exchanges *shared;
    struct MHD_Connection *connection;
    struct client *client;
    GList link;
    enum phase phase;

    const char *target; /* Parsed only with the whole head, which can be charged for. */
    struct upload upload;
    GError *refusal; /* Decided before the body had all come. */
    size_t discarded;

    int64_t started_us;
    struct router_poll *poll;
    struct reply reply;
};

static void conclude(struct exchange *exchange, struct reply reply, const GError *error)
{
    ASSERT(exchange->phase == PHASE_CALL || exchange->phase == PHASE_SUSPENDED);
    const int64_t duration_us = g_get_monotonic_time() - exchange->started_us;
    stats_record(exchange->shared->stats, exchange->dispatch.action, error, duration_us);
    stats_record_queue(exchange->shared->stats, &exchange->dispatch.call, error);
    call_log_write(&exchange->shared->log, &exchange->dispatch, error, duration_us);
    exchange->reply = reply;
    exchange->poll = NULL;
    client_unwatch(exchange->client);
    if (exchange->phase == PHASE_SUSPENDED)
        http_server_resume(exchange->shared->http, exchange->connection);
    exchange->phase = PHASE_ANSWERED;
}

static void answer(struct call *call, const cJSON *output)
{
    struct exchange *exchange = (struct exchange *)call;
    const struct action *action = exchange->dispatch.action;
    conclude(exchange, reply_result(&exchange->dispatch.reply, action->name, action->output, output), NULL);
}

static void refuse(struct call *call, const GError *error)
{
    struct exchange *exchange = (struct exchange *)call;
    conclude(exchange, reply_error(&exchange->dispatch.reply, error), error);
}

static void hung_up(void *context)
{
    struct exchange *exchange = context;
    struct call *call = &exchange->dispatch.call;
    env_count(call->env, "long_poll_hung_up");
    router_abandon(exchange->poll);
    answer(call, tree_add(&call->arena, NULL, NULL, cJSON_Object));
}

static void wait_on(struct call *call, struct router_poll *poll)
{
    struct exchange *exchange = (struct exchange *)call;
    exchange->poll = poll;
    client_watch(exchange->client, hung_up, exchange);
    if (exchange->shared->drained != NULL)
        router_stop_waiting(poll);
}

static const struct call_carrier carrier = {.answer = answer, .refuse = refuse, .wait = wait_on};

void *exchange_begin(void *context, const char *target, struct MHD_Connection *connection)
{
    struct exchanges *shared = context;
    struct exchange *exchange = g_new(struct exchange, 1);
    *exchange = (struct exchange){.dispatch.call = shared->call_template,
                                  .shared = shared,
                                  .connection = connection,
                                  .client = http_client(connection),
                                  .link.data = exchange,
                                  .upload.budget = &shared->uploads};
    g_queue_push_tail_link(&shared->open, &exchange->link);
    client_set_state(exchange->client, CLIENT_TRANSFERRING);

    struct dispatch *dispatch = &exchange->dispatch;
    struct call *call = &dispatch->call;
    call->carrier = &carrier;
    call->source_ip = exchange->client->ip;
    uint8_t request_id[UUID_BYTES];
    env_uuid(call->env, request_id);
    dispatch->reply =
        (struct reply_context){.arena = &call->arena, .request_id = uuid_text(&call->arena, request_id)};
    exchange->target = arena_strdup(&call->arena, target);
    return exchange;
}

static enum MHD_Result add_header(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    struct http_request *request = context;
    request->headers[request->header_count++] = (struct http_header){name, value == NULL ? "" : value};
    return MHD_YES;
}

static void set_base_url(struct call *call, const char *host)
{
    const char *scheme = call->secure_transport ? "https://" : "http://";
    static const char host_characters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._:[]";
    if (call->config->public_url != NULL) {
        call->base_url = call->config->public_url;
    } else if (host != NULL && *host != '\0' && host[strspn(host, host_characters)] == '\0') {
        char *url = arena_alloc(&call->arena, strlen(scheme) + strlen(host) + 1);
        g_stpcpy(g_stpcpy(url, scheme), host);
        call->base_url = url;
    }
}

/* About what the parsed head holds, beside libmicrohttpd's own buffer. */
static size_t head_bytes(const struct exchange *exchange)
{
    return 2 * MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
                   ->header_size +
           exchange->dispatch.request.query.count * sizeof(struct form_field);
}

/* Returns whether to read the body. */
static bool read_head(struct exchange *exchange, const char *method)
{
    struct dispatch *dispatch = &exchange->dispatch;
    struct http_request *request = &dispatch->request;
    const int count = MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, NULL, NULL);
    request->method = method;
    http_request_set_target(request, &dispatch->call.arena, exchange->target, &exchange->refusal);
    request->headers = arena_alloc(&dispatch->call.arena, (size_t)count * sizeof *request->headers);
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, add_header, request);
    set_base_url(&dispatch->call, http_request_header(request, MHD_HTTP_HEADER_HOST));

    const char *length_text = http_request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    const size_t length = length_text == NULL ? 0 : g_ascii_strtoull(length_text, NULL, 10);
    GError **error = exchange->refusal == NULL ? &exchange->refusal : NULL; /* The first cause stands. */
    const size_t held = head_bytes(exchange);
    if (dispatch_admit(dispatch, exchange->shared->verifier, error))
        upload_declare(&exchange->upload, held, length, error);
    return exchange->refusal == NULL || (held <= UPLOAD_FREE_HEAD_BYTES && length <= DISCARD_BYTES_MAX &&
                                         http_request_header(request, MHD_HTTP_HEADER_EXPECT) == NULL);
}

/* Returns whether to read on. */
static bool read_body(struct exchange *exchange, const char *bytes, size_t size)
{
    if (exchange->refusal != NULL || !upload_add(&exchange->upload, bytes, size, &exchange->refusal))
        exchange->discarded += size;
    return exchange->discarded <= DISCARD_BYTES_MAX;
}

static bool answer_without_call(struct exchange *exchange, const char *method, const char *path)
{
    /* With an Action it is a Query call, perhaps on a queue named "console". */
    return http_server_answer_health(exchange->shared->http, exchange->connection, method, path) ||
           (form_get(&exchange->dispatch.request.query, "Action") == NULL &&
            console_answer(exchange->connection, method, path));
}

static void start_call(struct exchange *exchange)
{
    exchange->phase = PHASE_CALL;
    exchange->started_us = g_get_monotonic_time();
    if (exchange->refusal != NULL) {
        call_refuse(&exchange->dispatch.call, g_steal_pointer(&exchange->refusal));
        return;
    }
    char *body = upload_finish(&exchange->upload);
    dispatch_run(&exchange->dispatch, exchange->shared->verifier, body, exchange->upload.size);
    if (exchange->dispatch.call.caller != NULL)
        client_vouch(exchange->client);
    else
        upload_clear(&exchange->upload); /* It is off the budget, and the reply may never be read. */
    if (exchange->phase == PHASE_CALL) {
        exchange->phase = PHASE_SUSPENDED;
        client_set_state(exchange->client, CLIENT_SERVED);
        MHD_suspend_connection(exchange->connection);
    }
}

/* False if there is no room for it. */
static bool charge_stranger(struct exchange *exchange)
{
    return !client_is_stranger(exchange->client) ||
           client_hold(exchange->client, HOLDING_REQUEST,
                       arena_bytes(&exchange->dispatch.call.arena) + 2 * exchange->reply.size);
}

static enum MHD_Result send_reply(struct exchange *exchange)
{
    const struct reply *reply = &exchange->reply;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->size, reply->body, MHD_RESPMEM_PERSISTENT);
    MHD_add_response_header(response, "x-amzn-RequestId", exchange->dispatch.reply.request_id);
    if (reply->content_type != NULL)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    if (reply->query_error != NULL)
        MHD_add_response_header(response, "x-amzn-query-error", reply->query_error);
    if (exchange->shared->drained != NULL)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    client_set_state(exchange->client, CLIENT_TRANSFERRING);
    const enum MHD_Result result = MHD_queue_response(exchange->connection, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result exchange_step(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
                              const char *path, const char *method, G_GNUC_UNUSED const char *version,
                              const char *bytes, size_t *size, void **state)
{
    struct exchange *exchange = *state;
    if (exchange->phase == PHASE_HEAD) {
        exchange->phase = PHASE_BODY;
        if (read_head(exchange, method))
            return charge_stranger(exchange) ? MHD_YES : MHD_NO;
    } else if (*size > 0) {
        const bool read_on = read_body(exchange, bytes, *size);
        *size = 0;
        return read_on ? MHD_YES : MHD_NO;
    }
    if (exchange->phase == PHASE_BODY) {
        if (!answer_without_call(exchange, method, path))
            start_call(exchange);
    }
    if (!charge_stranger(exchange))
        return MHD_NO;
    return exchange->phase == PHASE_ANSWERED ? send_reply(exchange) : MHD_YES;
}

static void report_if_drained(const struct exchanges *exchanges)
{
    if (exchanges->drained != NULL && exchanges->open.length == 0)
        exchanges->drained(exchanges->drained_context);
}

void exchange_end(void *context, G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                  G_GNUC_UNUSED enum MHD_RequestTerminationCode reason)
{
    struct exchanges *shared = context;
    struct exchange *exchange = g_steal_pointer(state);
    ASSERT(exchange->phase != PHASE_SUSPENDED);
    client_set_state(exchange->client, CLIENT_IDLE);
    g_queue_unlink(&shared->open, &exchange->link);
    g_clear_pointer(&exchange->dispatch.call.queue, queue_unref);
    arena_clear(&exchange->dispatch.call.arena);
    upload_clear(&exchange->upload);
    g_clear_error(&exchange->refusal);
    g_free(exchange->reply.body);
    g_free(exchange);
    report_if_drained(shared);
}

void exchanges_drain(struct exchanges *exchanges, loop_hook *drained, void *context)
{
    exchanges->drained = drained;
    exchanges->drained_context = context;
    for (GList *link = exchanges->open.head; link != NULL; link = link->next) {
        const struct exchange *exchange = link->data;
        if (exchange->poll != NULL)
            router_stop_waiting(exchange->poll);
    }
    report_if_drained(exchanges);
}
