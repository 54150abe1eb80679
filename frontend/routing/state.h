/* state.h: what the files of the router share. */
#pragma once

#include "frontend/routing/calls.h"

struct router {
    struct env *env;
    const struct config *config;
    struct faults *faults;
    struct shard_client *client;

    /* By shard: how often it has been reset. What was learnt in an earlier epoch may be out of date. */
    uint64_t *epochs;

    unsigned sends_out;
    uint64_t phase_ms; /* Keeps front ends from favouring the same zone at the same time. */

    struct cache *cache;
    GQueue operations;     /* Unfinished. */
    GQueue awaited_queues; /* Those with parked polls. */
    struct timer reset_timer;
};

/* One incarnation of a name. */
struct queue {
    struct router *router;
    unsigned references;
    uint64_t id;
    Pb__Queue *record;
    bool deleted;
    uint64_t catalog_epoch; /* In which the record was last confirmed. */
    bool outdated;          /* A later version is known to exist. */

    struct hint *hints; /* By partition. */
    uint32_t partitions;
    uint64_t in_flight; /* The sum of the hints' figures. */
    uint32_t next_send;
    uint32_t next_receive;

    GQueue waiters;
    GList awaited;
    struct timer wake_timer;
};
