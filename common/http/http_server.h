/* http_server.h: libmicrohttpd on the loop, with the health endpoints that every process has.
 *
 * Threads: the loop thread only; every callback runs on it. */
#pragma once

#include <microhttpd.h>

#include "common/http/clients.h"
#include "common/runtime/vault.h"

struct http_server;

struct http_server_options {
    const char *address;       /* host:port */
    void *context;             /* The first argument of every callback. */
    const struct vault *vault; /* For HTTPS and the token for metrics. May be NULL. */
    unsigned max_connections;
    unsigned client_timeout_s;

    bool (*ready)(void *context);
    /* The env's events are added to these. */
    void (*write_metrics)(void *context, GString *out);
    /* Series that name queues; may be NULL. Beyond loopback, only a scrape with the token gets them. */
    void (*write_queue_metrics)(void *context, GString *out);

    /* libmicrohttpd's own callbacks. `begin` gets the raw URI and returns the request's state.
     * `handle` is given no query parameters: they are in that URI.
     * With no `handle`, the server answers the health endpoints itself and all else with 404. */
    void *(*begin)(void *context, const char *uri, struct MHD_Connection *connection);
    MHD_AccessHandlerCallback handle;
    MHD_RequestCompletedCallback completed;
};

/* Listens, or fails with one line that names the cause. */
struct http_server *http_server_new(struct loop *loop, const struct http_server_options *options,
                                    GError **error);
/* Every suspended connection must have been resumed. Calls `completed` for open requests. */
void http_server_free(struct http_server *server);
/* Takes no new connections. */
void http_server_stop_listening(struct http_server *server);

/* A server accepts no more, so that clients cannot take the files that links and the store need. */
unsigned http_connection_limit(void);

struct clients *http_server_clients(struct http_server *server);
struct client *http_client(struct MHD_Connection *connection);

/* For `handle`: if this is GET or HEAD of /healthz, /readyz or /metrics, queues the answer and
 * returns true. */
bool http_server_answer_health(struct http_server *server, struct MHD_Connection *connection,
                               const char *method, const char *path);

/* Undoes MHD_suspend_connection(). All that are resumed in a turn go on together at its end. */
void http_server_resume(struct http_server *server, struct MHD_Connection *connection);
