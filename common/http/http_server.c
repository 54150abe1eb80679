#include "common/http/http_server.h"

#include <openssl/crypto.h>
#include <sys/resource.h>

#include "common/base/check.h"
#include "common/base/metrics.h"
#include "common/base/order.h"
#include "common/http/handshakes.h"
#include "common/http/hangups.h"
#include "common/http/heads.h"
#include "common/http/https.h"
#include "common/http/listener.h"
#include "common/http/stalls.h"
#include "common/http/tls_input.h"

enum {
    CONNECTIONS_MAX = 1000000,
    RESERVED_FILES_MIN = 64,
    /* What a connection holds from the start, as measured. */
    CONNECTION_BYTES = HEAD_BUFFER_BYTES + 2 * 1024,
    TLS_SESSION_BYTES = 24 * 1024,
};

struct http_server {
    struct loop *loop;
    struct http_server_options options;
    struct MHD_Daemon *daemon;
    uv_poll_t *events;
    uv_timer_t *timeout; /* Not an env timer: one with no delay must wait for the next turn. */
    struct timer run;
    bool on_loopback;
    struct listener *listener; /* NULL once it has stopped listening. */
    unsigned socket_limit;
    struct clients clients;
    struct client *entering; /* While it is handed to libmicrohttpd. */
    struct hangups hangups;
    struct stalls stalls;
    struct handshakes *handshakes; /* NULL without HTTPS. */
};

/* A connection that libmicrohttpd has. */
struct visit {
    struct client *client;
    struct tls_input *tls; /* NULL without HTTPS. */
    void *request;         /* What `begin` returned, until `completed`. */
    const char *target;    /* In libmicrohttpd's buffer. */
    bool head_due;
    struct stall_watch body;
};

static struct visit *visit_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

struct client *http_client(struct MHD_Connection *connection)
{
    return visit_of(connection)->client;
}

/* Ends a request of which libmicrohttpd will tell the handler no more. */
static void turn_away(struct MHD_Connection *connection, const char *cause)
{
    struct client *client = http_client(connection);
    if (client->state != CLIENT_CUT) {
        head_refuse(connection, MHD_HTTP_BAD_REQUEST, cause);
        client_cut(client);
    }
    /* If it has not waited for this socket since the last call, it does not see the cut. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 1U);
}

static void stalled(struct MHD_Connection *connection)
{
    turn_away(connection,
              "The request's head, with a chunk's size line or the trailers, must fit in 32 KiB.\n");
}

static void timed_out(uv_timer_t *timeout);

static void run(void *context)
{
    struct http_server *server = context;
    MHD_run(server->daemon);
    if (server->handshakes != NULL)
        handshakes_suspend(server->handshakes);
    MHD_UNSIGNED_LONG_LONG delay_ms = 0;
    if (MHD_get_timeout(server->daemon, &delay_ms) == MHD_NO)
        return;
    uv_timer_start(server->timeout, timed_out, delay_ms, 0);
    stalls_search(&server->stalls, delay_ms, stalled);
}

static void run_at_end_of_turn(void *context)
{
    struct http_server *server = context;
    timer_advance(loop_env(server->loop), &server->run, 0, run, server);
}

static void timed_out(uv_timer_t *timeout)
{
    run_at_end_of_turn(timeout->data);
}

static void readable(uv_poll_t *events, G_GNUC_UNUSED int status, G_GNUC_UNUSED int kinds)
{
    run_at_end_of_turn(events->data);
}

static void answer(struct MHD_Connection *connection, unsigned status, const char *type, const char *text)
{
    if (!client_hold(http_client(connection), HOLDING_REPLY, strlen(text)))
        text = ""; /* It has been cut. */
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
}

static bool may_see_queues(const struct http_server *server, struct MHD_Connection *connection)
{
    const char *token =
        server->options.vault == NULL ? NULL : vault_secrets(server->options.vault)->metrics_token;
    const char *given =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION);
    if (server->on_loopback || token == NULL || given == NULL)
        return server->on_loopback;
    g_autofree char *expected = g_strconcat("Bearer ", token, NULL);
    return strlen(given) == strlen(expected) && CRYPTO_memcmp(given, expected, strlen(expected)) == 0;
}

static void answer_metrics(struct http_server *server, struct MHD_Connection *connection)
{
    g_autoptr(GString) out = g_string_new(NULL);
    server->options.write_metrics(server->options.context, out);
    if (server->options.write_queue_metrics != NULL && may_see_queues(server, connection))
        server->options.write_queue_metrics(server->options.context, out);
    if (server->options.vault != NULL)
        vault_write_metrics(server->options.vault, out);
    metrics_family(out, "tercet_events_total", "counter", "Uncommon events since the process started.");
    TREE_EACH (event, loop_env(server->loop)->events) {
        const uint64_t *count = g_tree_node_value(event);
        metrics_sample(out, "tercet_events_total", (double)*count, "event", g_tree_node_key(event), NULL);
    }
    answer(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", out->str);
}

bool http_server_answer_health(struct http_server *server, struct MHD_Connection *connection,
                               const char *method, const char *path)
{
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return false;
    if (g_str_equal(path, "/healthz")) {
        answer(connection, MHD_HTTP_OK, "text/plain", "ok\n");
    } else if (g_str_equal(path, "/readyz")) {
        const bool ready = server->options.ready(server->options.context);
        answer(connection, ready ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, "text/plain",
               ready ? "ready\n" : "not ready\n");
    } else if (g_str_equal(path, "/metrics")) {
        answer_metrics(server, connection);
    } else {
        return false;
    }
    return true;
}

static void *begin(void *context, const char *target, struct MHD_Connection *connection)
{
    const struct http_server_options *options = &((struct http_server *)context)->options;
    struct visit *visit = visit_of(connection);
    visit->target = target;
    visit->head_due = true;
    const char *kept = client_hold(visit->client, HOLDING_REQUEST, strlen(target)) ? target : "";
    visit->request = options->begin == NULL ? NULL : options->begin(options->context, kept, connection);
    head_hide_query(target);
    return visit->request;
}

/* It is given anything but the target only if a NUL hid the query from head_hide_query(). */
static size_t unescape(G_GNUC_UNUSED void *context, struct MHD_Connection *connection, char *text)
{
    if (text != visit_of(connection)->target)
        turn_away(connection, "The URL has a NUL byte.\n");
    return MHD_http_unescape(text);
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body, size_t *body_size,
                              void **state)
{
    struct http_server *server = context;
    struct visit *visit = visit_of(connection);
    if (visit->client->state == CLIENT_CUT || (visit->head_due && !head_check(connection)))
        return MHD_NO;
    if (visit->head_due && server->options.handle != NULL)
        stalls_watch(&server->stalls, &visit->body, connection);
    else if (*body_size == 0)
        stalls_unwatch(&server->stalls, &visit->body);
    visit->head_due = false;
    if (visit->tls != NULL)
        tls_input_used(visit->tls);
    if (server->options.handle != NULL)
        return server->options.handle(server->options.context, connection, path, method, version, body,
                                      body_size, state);
    if (!http_server_answer_health(server, connection, method, path))
        answer(connection, MHD_HTTP_NOT_FOUND, "text/plain",
               "This port serves only GET /healthz, /readyz and /metrics.\n");
    return MHD_YES;
}

static void completed(void *context, struct MHD_Connection *connection, void **state,
                      enum MHD_RequestTerminationCode reason)
{
    struct http_server *server = context;
    struct visit *visit = visit_of(connection);
    visit->request = NULL;
    stalls_unwatch(&server->stalls, &visit->body);
    if (server->options.completed != NULL)
        server->options.completed(server->options.context, connection, state, reason);
    client_hold(visit->client, HOLDING_REQUEST, 0);
    client_hold(visit->client, HOLDING_REPLY, 0);
}

unsigned http_connection_limit(void)
{
    struct rlimit files;
    ASSERT(getrlimit(RLIMIT_NOFILE, &files) == 0);
    const rlim_t reserve = MAX(files.rlim_cur / 8, MIN(files.rlim_cur / 2, RESERVED_FILES_MIN));
    return MIN(files.rlim_cur - reserve, CONNECTIONS_MAX);
}

static struct visit *visit_new(struct http_server *server, struct MHD_Connection *connection)
{
    struct visit *visit = g_new(struct visit, 1);
    *visit = (struct visit){.client = g_steal_pointer(&server->entering)};
    hangups_add(&server->hangups, visit->client->socket);
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (tls != NULL)
        visit->tls = tls_input_new(tls->tls_session, visit->client);
    return visit;
}

static void visit_free(struct http_server *server, struct MHD_Connection *connection, struct visit *visit)
{
    /* After some errors, libmicrohttpd drops a request without saying so. */
    if (visit->request != NULL)
        completed(server, connection, &(void *){visit->request}, MHD_REQUEST_TERMINATED_WITH_ERROR);
    g_clear_pointer(&visit->tls, tls_input_free);
    client_forget(visit->client);
    g_free(visit);
}

static void connected(void *context, struct MHD_Connection *connection, void **visit,
                      enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = context;
    if (server->handshakes != NULL)
        handshakes_notify(server->handshakes, connection, event);
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *visit = visit_new(server, connection);
    else
        visit_free(server, connection, *visit);
}

static void enter(void *context, struct client *client)
{
    static const struct sockaddr unused = {.sa_family = AF_UNSPEC};
    struct http_server *server = context;
    server->entering = client;
    MHD_add_connection(server->daemon, client->socket, &unused, sizeof unused);
    g_clear_pointer(&server->entering, client_forget); /* If it failed, and closed the socket. */
    run_at_end_of_turn(server);
}

static bool has_room(void *context)
{
    const struct http_server *server = context;
    return clients_count(&server->clients) + server->clients.in_state[CLIENT_CUT].length <
           server->socket_limit;
}

static void accepted(void *context, int socket, const struct sockaddr_storage *peer)
{
    clients_add(http_server_clients(context), socket, peer);
}

/* `secrets` is NULL without HTTPS. */
static struct MHD_Daemon *start_daemon(struct http_server *server, const struct secrets *secrets)
{
    static const struct MHD_OptionItem none[] = {{.option = MHD_OPTION_END}};
    const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME;
    return MHD_start_daemon(flags | (secrets != NULL ? MHD_USE_TLS : 0), 0, NULL, NULL, handle, server,
                            MHD_OPTION_CONNECTION_LIMIT, server->socket_limit,              //
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BUFFER_BYTES,  //
                            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)CLIENT_IDLE_TIMEOUT_S, //
                            MHD_OPTION_URI_LOG_CALLBACK, begin, server,                     //
                            MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,                   //
                            MHD_OPTION_NOTIFY_CONNECTION, connected, server,                //
                            MHD_OPTION_NOTIFY_COMPLETED, completed, server,                 //
                            MHD_OPTION_ARRAY, secrets != NULL ? https_options(secrets) : none,
                            MHD_OPTION_END);
}

static void start_serving(struct http_server *server)
{
    const struct http_server_options *options = &server->options;
    const struct secrets *secrets = options->vault == NULL ? NULL : vault_secrets(options->vault);
    const bool https = secrets != NULL && secrets->https_pem != NULL;
    const struct clients_options clients = {
        .limit = MIN(options->max_connections, server->socket_limit - 1), /* A newcomer is still accepted. */
        .timeout_s = options->client_timeout_s,
        .connection_bytes = CONNECTION_BYTES + (https ? TLS_SESSION_BYTES : 0),
        .enter = enter,
        .context = server,
    };
    clients_init(&server->clients, server->loop, &clients);
    hangups_init(&server->hangups, loop_env(server->loop));
    if (https)
        server->handshakes = handshakes_new(server->loop, run_at_end_of_turn, server);
    server->daemon = start_daemon(server, https ? secrets : NULL);
    ASSERT(server->daemon != NULL);
}

struct http_server *http_server_new(struct loop *loop, const struct http_server_options *options,
                                    GError **error)
{
    struct http_server *server = g_new(struct http_server, 1);
    *server =
        (struct http_server){.loop = loop, .options = *options, .socket_limit = http_connection_limit()};
    server->listener =
        listener_new(loop, options->address, &(struct listener_user){has_room, accepted, server}, error);
    if (server->listener == NULL) {
        g_free(server);
        return NULL;
    }
    server->on_loopback = listener_on_loopback(server->listener);
    start_serving(server);

    server->timeout = g_new0(uv_timer_t, 1);
    uv_timer_init(loop_uv(loop), server->timeout);
    server->timeout->data = server;
    server->events = g_new0(uv_poll_t, 1);
    const int events = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    ASSERT(uv_poll_init(loop_uv(loop), server->events, events) == 0);
    server->events->data = server;
    uv_poll_start(server->events, UV_READABLE, readable);
    return server;
}

void http_server_free(struct http_server *server)
{
    http_server_stop_listening(server);
    loop_close_handle(server->events);
    loop_close_handle(server->timeout);
    g_clear_pointer(&server->handshakes, handshakes_free);
    MHD_stop_daemon(server->daemon);
    clients_fini(&server->clients);
    hangups_fini(&server->hangups);
    timer_stop(loop_env(server->loop), &server->run);
    g_free(server);
}

void http_server_stop_listening(struct http_server *server)
{
    g_clear_pointer(&server->listener, listener_free);
}

struct clients *http_server_clients(struct http_server *server)
{
    return &server->clients;
}

void http_server_resume(struct http_server *server, struct MHD_Connection *connection)
{
    MHD_resume_connection(connection);
    run_at_end_of_turn(server);
}
