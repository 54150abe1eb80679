/* exchange.h: one HTTP request and its reply, from libmicrohttpd's first callback to its last.
 *
 * A call that is not answered at once suspends its connection. libmicrohttpd ends no suspended
 * request, so the call stays valid whatever the client does. */
#pragma once

#include "common/http/http_server.h"
#include "frontend/auth/verifier.h"
#include "frontend/server/call_log.h"
#include "frontend/server/stats.h"
#include "frontend/server/upload.h"

/* What the exchanges of one server share. */
struct exchanges {
    struct call call_template; /* Has env, config, router, keyring, and the base_url of last resort. */
    struct http_server *http;
    struct verifier *verifier;
    struct stats *stats;
    struct call_log log;
    struct upload_budget uploads;

    GQueue open;        /* Of struct exchange. */
    loop_hook *drained; /* Set while stopping. */
    void *drained_context;
};

/* Ends the wait of every long poll, now and from now on, and calls `drained` when none is open. */
void exchanges_drain(struct exchanges *exchanges, loop_hook *drained, void *context);

/* libmicrohttpd's callbacks. Their first argument is the struct exchanges. */
void *exchange_begin(void *context, const char *target, struct MHD_Connection *connection);
enum MHD_Result exchange_step(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes, size_t *size,
                              void **state);
void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode reason);
