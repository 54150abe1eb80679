/* host_state.h: what host.c and status.c share. Outside this folder, only a fuzzer includes it. */
#pragma once

#include "replication/host_options.h"
#include "replication/raft/raft.h"

struct host {
    struct site site; /* First, so that a pointer to it is one to the host. */
    struct host_options options;
    struct timer tick;
    uint32_t next_checkpoint; /* The shard whose turn it is. */
    bool failed;
    uint64_t sound_at_ms;       /* When every replica here last had a leader. */
    bool stuck;                 /* That was long ago, and the operator has been told. */
    uint64_t starting_since_ms; /* When the news was first looked at. */
    bool started;

    struct timer retire_timer;
    void (*retired)(void *context); /* NULL unless a retirement is under way. */
    void *retired_context;
};
