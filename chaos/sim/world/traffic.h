/* traffic.h: how frames travel in the simulator, and what becomes of them when their sender stops. */
#pragma once

#include "chaos/sim/world/scheduler.h"

struct network_timing {
    struct span within_zone_us;
    struct span across_zones_us;
    /* Unless it is 0, each envelope is a frame of its own, and this far behind the one before it. A cut or
     * a close can then fall between any two. */
    uint64_t envelope_gap_us;
};

/* What a process has sent, over all its lives. */
struct traffic {
    uint64_t frames;
    uint64_t bytes;
};

enum departure {
    DEPARTURE_EXIT,      /* What it has sent arrives, and then its links close. */
    DEPARTURE_CRASH,     /* Some of what it has sent is lost. */
    DEPARTURE_POWER_CUT, /* The same, and nobody is told. */
};
