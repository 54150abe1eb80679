/* state.h: what the files of this folder share. */
#pragma once

#include "storage-node/shard/clock.h"
#include "storage-node/shard/logic.h"
#include "storage-node/shard/sessions.h"

struct shard {
    struct shard_context *context;
    struct replica *replica;
    const struct shard_logic *logic;
    void *state;

    struct sessions *sessions;
    uint64_t index;   /* Of the last command. */
    uint64_t time_ms; /* In the last command. */
    uint64_t term;    /* The latest that it has led, or applied a command of. */

    /* Follows each command until this replica leads: an older leader's clock may be ahead of the one that
     * gave the latest leases. */
    struct shard_clock clock;

    bool leading;
    uint64_t tail; /* Proposals not applied yet. */
    uint64_t proposed_index;
    GTree *calls; /* By origin. */
    GQueue unapplied;
    GQueue unsafe;
    uint64_t keep_time_until_ms;
    struct timer clock_timer;
};
