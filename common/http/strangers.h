/* strangers.h: one budget of memory for the connections that have not yet made a signed request.
 *
 * A stranger costs next to nothing until it is let in. While there is no room it waits its turn, since
 * honest ones soon sign and so make room. Those inside may grow into a reserve.
 *
 * One that has not signed in its time is evicted for a newcomer. That time is longer in a burst, which is
 * told by its steady signing. An eviction is the sign of a flood, in which newcomers hardly wait. */
#pragma once

#include "common/logic/env.h"

enum {
    STRANGERS_ENTRY_BYTES = 32 << 20, /* None is let in beyond this, */
    STRANGERS_BYTES_MAX = 52 << 20,   /* and none grows beyond this. */
    STRANGER_GRACE_MS = 3000,
    STRANGER_BURST_GRACE_MS = 20000,
    STRANGER_FLOOD_WAIT_MS = 250, /* Well within the time that a health check allows. */
    STRANGER_FLOOD_MS = 10000,
};

/* What a connection holds memory for. */
enum holding {
    HOLDING_CONNECTION,
    HOLDING_TLS,
    HOLDING_REQUEST,
    HOLDING_REPLY,
    HOLDING_COUNT,
};

enum stranger_state {
    STRANGER_UNCOUNTED, /* It has not knocked, or has been released. */
    STRANGER_WAITING,
    STRANGER_INSIDE,
    STRANGER_LEAVING,
    STRANGER_STATE_COUNT,
};

/* A zeroed one is uncounted. */
struct stranger {
    GList link;
    enum stranger_state state;
    uint64_t since_ms;
    size_t holdings[HOLDING_COUNT];
};

/* Zero it, and set the first four. */
struct strangers {
    struct env *env;
    size_t connection_bytes;
    void (*enter)(struct stranger *stranger);
    void (*evict)(struct stranger *stranger); /* Must call strangers_see_off(). */

    GQueue in_state[STRANGER_STATE_COUNT]; /* The longest there first. */
    size_t bytes[STRANGER_STATE_COUNT];
    uint64_t burst_until_ms;
    uint64_t flood_until_ms;
    struct timer timer;
};

/* Every stranger has been released. */
void strangers_fini(struct strangers *strangers);
size_t strangers_bytes(const struct strangers *strangers);

/* `enter` follows, from a timer. */
void strangers_knock(struct strangers *strangers, struct stranger *stranger);
/* Sets one of its holdings, or returns false if there is no room. An uncounted one may hold anything. */
bool strangers_hold(struct strangers *strangers, struct stranger *stranger, enum holding holding,
                    size_t bytes);
/* Its connection is closing. It counts until it is released. */
void strangers_see_off(struct strangers *strangers, struct stranger *stranger);
/* Releases it, for having signed. */
void strangers_vouch(struct strangers *strangers, struct stranger *stranger);
/* Its memory is freed. */
void strangers_release(struct strangers *strangers, struct stranger *stranger);
