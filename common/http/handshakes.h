/* handshakes.h: libmicrohttpd 0.9.75 spins on a TLS handshake that waits for its client. So between runs
 * of the daemon each such connection is suspended, until its socket is ready. */
#pragma once

#include <microhttpd.h>

#include "common/runtime/loop.h"

struct handshakes;

/* `resumed` must have the daemon run. */
struct handshakes *handshakes_new(struct loop *loop, loop_hook *resumed, void *context);
/* Resumes every connection. */
void handshakes_free(struct handshakes *handshakes);

void handshakes_notify(struct handshakes *handshakes, struct MHD_Connection *connection,
                       enum MHD_ConnectionNotificationCode event);
/* Call it after each run of the daemon. */
void handshakes_suspend(struct handshakes *handshakes);
