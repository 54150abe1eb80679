/* operation.h: what sends, receipts, polls and counts have in common. An operation is one client
 * call; each request that it makes of a partition is a leg. Every reply updates the hints and the
 * cache before the leg hears of it. */
#pragma once

#include "common/base/arena.h"
#include "frontend/routing/state.h"

struct operation;
struct leg;

typedef void operation_step(struct operation *operation, Pb__Status status);
/* If the status is OK, response->partition is set. The leg is freed when this returns. */
typedef void leg_done(struct leg *leg, const Pb__Response *response);

/* The first member of each kind of operation. It lives until it has ended and its last leg is back. */
struct operation {
    struct router *router;
    struct queue *queue;
    struct arena arena;                        /* Holds the operation itself. */
    void (*stop)(struct operation *operation); /* If set, stops its timers when the router is freed. */
    GQueue legs;

    GList link;
    unsigned references;
    bool passed_gate;      /* Of this incarnation. Asking it again is free. */
    operation_step *moved; /* Set once it has looked for a new incarnation. */
};

/* The first member of each kind of leg. */
struct leg {
    struct operation *operation;
    struct queue *queue;
    uint32_t partition;
    uint32_t shard;
    uint64_t epoch; /* The shard's, when the leg began. */
    Pb__PartitionRequest__KindCase kind;
    leg_done *done;
    struct shard_client_call *call;
    GList link;
};

/* Returns `size` zeroed bytes that start with the operation. */
void *operation_new(struct queue *queue, size_t size);
void operation_end(struct operation *operation);
/* For router_free(). */
void operation_destroy(struct operation *operation);

const Pb__QueueSettings *operation_settings(const struct operation *operation);
/* Whether the call takes its token at partition 0, and is then paid for everywhere. */
bool operation_pays_at_gate(const struct operation *operation);

/* After NO_SUCH_QUEUE, looks the name up once more. With OK, operation->queue is a new incarnation
 * that would have treated the call the same so far. May call back before it returns. */
void operation_move(struct operation *operation, operation_step *moved);

/* Sends the request, with its settings and partition filled in. Returns `size` zeroed bytes that
 * start with the leg. */
void *leg_start(struct operation *operation, uint32_t partition, Pb__PartitionRequest *request, size_t size,
                leg_done *done);
/* Asks partition 0 for a token, if the call pays there, and for the right to `keys`. */
void leg_start_gate(struct operation *operation, Pb__MeteredAction action, Pb__DedupKey **keys, size_t count,
                    leg_done *done);
/* `done` will not be called. */
void leg_cancel(struct leg *leg);
