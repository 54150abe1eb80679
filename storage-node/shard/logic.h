/* logic.h: what a shard asks of its logic, the catalog's or the queues', and what it gives it: a clock,
 * client sessions, and the way from a request through the log to its answer.
 *
 * The leader's logic is given each new request in serve(), and ends by answering it, logging a
 * command for it, or holding it for later. On every replica, apply() makes each command's outcome,
 * which the client's session keeps. A retry never reaches serve(): it gets that outcome again.
 * When leadership ends, every open call is answered INTERRUPTED and freed, after stop_leading(). */
#pragma once

#include "common/base/record.h"
#include "proto/command.pb-c.h"
#include "storage-node/shard/context.h"
#include "storage-node/shard/rows.h"

enum {
    /* The longest delay, so that a restored message can have served all of its own. */
    CLOCK_START_MS = 15 * 60 * 1000,
    CLOCK_LOG_INTERVAL_MS = 5000, /* See shard_keep_time(). */
};

struct shard;
/* A request that has not been answered yet. */
struct shard_call;

struct shard_logic {
    void *(*create)(struct shard *shard);
    void (*destroy)(void *state);

    /* As in machine.h. Row keys must not start with the byte 0xff, which is the shard's own. */
    bool (*restore)(void *state, struct slice key, struct slice value);
    /* Writes the rows that have changed; or, if rows->whole, every row, and changes nothing. */
    void (*checkpoint)(void *state, struct rows *rows);
    /* Fills *outcome, which starts as OK and empty. It may point into the command and the arena. */
    void (*apply)(void *state, const Pb__Command *command, uint64_t index, uint64_t term,
                  Pb__Response *outcome, struct arena *arena);

    void (*start_leading)(void *state);
    void (*stop_leading)(void *state);
    /* The request lives until this returns. shard_accepts() is true. */
    void (*serve)(void *state, struct shard_call *call, const Pb__Request *request);
    /* A logged call's outcome, first or repeated, is due. Ends in shard_answer(), now or later. The
     * outcome lives as long as the call. */
    void (*finish)(void *state, struct shard_call *call, Pb__Response *outcome);
};

enum release_point {
    RELEASE_AT_ONCE,   /* Goes to finish() with the outcome given, while the tail is short. */
    RELEASE_COMMITTED, /* When applied. */
    RELEASE_STORED,    /* When it is also on every replica in sync (P1). */
};

struct shard_context *shard_context(const struct shard *shard);
struct replica *shard_replica(const struct shard *shard);
/* Of the last command; 0 until every row has been restored. */
uint64_t shard_applied_index(const struct shard *shard);

/* The rest is for use between start_leading() and stop_leading(). */

/* The clock that commands are stamped with. It keeps pace with env->now_ms. */
uint64_t shard_now_ms(const struct shard *shard);
/* Has the clock logged now and then until that time, so that a restart loses little of it. */
void shard_keep_time(struct shard *shard, uint64_t until_ms);
/* False during a handover. Work that a timer starts must check this, and try again later. */
bool shard_accepts(const struct shard *shard);

/* Stamps the command and appends it; returns its index. `call` is NULL if no client asked. A
 * command with no kind goes through the log without reaching apply(), and has the outcome
 * command->status. `early` is the outcome that apply() will make, given only for RELEASE_AT_ONCE. */
uint64_t shard_log(struct shard *shard, struct shard_call *call, Pb__Command *command,
                   enum release_point release, Pb__Response *early);

/* Sends the response and ends the call. */
void shard_answer(struct shard_call *call, Pb__Response *response);
/* A retry is refused through the log, and so through finish(): a deposed leader cannot know that
 * the first attempt changed nothing (P7). */
void shard_refuse(struct shard_call *call, Pb__Status status);

/* Whether a call on that queue is open. */
bool shard_has_call(const struct shard *shard, uint64_t queue_id);
/* Lives as long as the call. */
struct arena *shard_call_arena(struct shard_call *call);
/* What is kept of a call's request. The last three are set for a partition request. */
struct call_head {
    link_id link;
    bool retry;
    uint64_t queue_id;
    uint32_t partition;
    Pb__PartitionRequest__KindCase kind;
};
const struct call_head *shard_call_head(const struct shard_call *call);
