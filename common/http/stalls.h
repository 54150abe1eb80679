/* stalls.h: finds the requests on which libmicrohttpd is stuck, because their buffer is full.
 *
 * Version 0.9.75 neither refuses nor waits when a body's framing does not fit in what the head has left.
 * It asks to be run again at once, for ever, and does not say for which connection. */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <stdint.h>

/* A request whose body is being read. A zeroed one is not watched. */
struct stall_watch {
    GList link;
    uint64_t searches;
};

/* Starts zeroed. */
struct stalls {
    GQueue watched;
    unsigned busy_runs;
};

void stalls_watch(struct stalls *stalls, struct stall_watch *watch, struct MHD_Connection *connection);
void stalls_unwatch(struct stalls *stalls, struct stall_watch *watch);
/* For the end of each run, with the delay that libmicrohttpd asks for. */
void stalls_search(struct stalls *stalls, uint64_t delay_ms,
                   void (*found)(struct MHD_Connection *connection));
