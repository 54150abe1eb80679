/* machine.h: the contract between a replica of a shard and the state machine that it drives.
 *
 * A machine's durable form is its checkpoint rows, the log entries that it has pinned, and the log
 * after the checkpoint. A snapshot is the first two, streamed into a new machine.
 *
 * No machine_ops function is called from inside a replica_* function, and no read calls back from
 * inside replica_read(). */
#pragma once

#include <glib.h>

#include "replication/store.h"

/* One machine's handle on its shard. It lives as long as that machine. */
struct replica;

/* Row keys are the machine's own: 1 to ROW_KEY_MAX bytes. */
enum {
    ROW_KEY_MAX = 160
};

struct machine_ops {
    /* A shard has two machines while it takes in a snapshot. Only one of them ever leads. */
    void *(*create)(void *owner, struct replica *replica, uint32_t shard);
    /* Follows stop_leading() if it led. Its pins and unfinished reads go with it. */
    void (*destroy)(void *machine);

    /* Gives a new machine its rows, in key order; it pins again what they rest on. False if damaged. */
    bool (*restore)(void *machine, struct slice key, struct slice value);
    /* Each committed proposal, once and in order. Indexes have gaps. */
    void (*apply)(void *machine, uint64_t index, uint64_t term, GBytes *data);
    /* Writes the rows that have changed since the last call, all in one atomic batch. */
    void (*checkpoint)(void *machine);

    /* This replica leads, and has applied all entries of earlier terms. */
    void (*start_leading)(void *machine);
    /* It leads no longer. Its unapplied proposals may or may not commit. */
    void (*stop_leading)(void *machine);
    /* While it leads: the safe index, the copies or replica_accepts() may have changed. */
    void (*progress)(void *machine);
};

uint32_t replica_shard(const struct replica *replica);

/* Only during checkpoint(). */
void replica_put_row(struct replica *replica, struct slice key, struct slice value);
void replica_erase_row(struct replica *replica, struct slice key);
void replica_erase_rows(struct replica *replica, struct slice first, struct slice end);

/* Keeps an applied entry readable. A pin is a flag, not a count. Pin during that entry's apply()
 * or during restore(); the entry is freed with the first checkpoint after the unpin. */
void replica_pin(struct replica *replica, uint64_t index);
void replica_unpin(struct replica *replica, uint64_t index);

/* A pinned entry's data if it is in memory, else NULL. Borrowed until the next replica_* call. */
GBytes *replica_peek(struct replica *replica, uint64_t index);
/* Reads an entry from disk or, if it is damaged there, from a peer, and then repairs it. `data` is
 * borrowed, and NULL if the entry has been freed or no good copy is in reach. */
typedef void replica_read_done(void *context, uint64_t index, GBytes *data);
void replica_read(struct replica *replica, uint64_t index, replica_read_done *done, void *context);

/* The rest is for use between start_leading() and stop_leading(). */

/* False while leadership is being handed over. */
bool replica_accepts(const struct replica *replica);
/* Appends an entry at replica_next_index(), taking a reference. Needs replica_accepts(). */
uint64_t replica_propose(struct replica *replica, GBytes *data);
uint64_t replica_next_index(const struct replica *replica);
uint64_t replica_term(const struct replica *replica);
/* How far the log is committed, applied here, and synced here and on every replica in sync (P1). */
uint64_t replica_safe_index(const struct replica *replica);
/* The zones whose replica is not logged as out of sync. */
uint32_t replica_copies(const struct replica *replica);
/* The size of the proposals that are not safe yet. */
size_t replica_unsafe_bytes(const struct replica *replica);
/* Both are the median of three zones' wall clocks. Of only two, either may be the wrong one, so what is
 * stamped takes the later and what ends with age takes the earlier. */
uint64_t replica_wall_ms(const struct replica *replica);
uint64_t replica_earliest_wall_ms(const struct replica *replica);
/* Whether a replica that is in sync has called host_set_full(), this one included. */
bool replica_full(const struct replica *replica);
