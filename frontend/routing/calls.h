/* calls.h: what a front end asks of its router: to find a queue, and to take each call to the partitions
 * that serve it.
 *
 * Arguments have been validated, and are copied. Whatever a callback is given lives until it returns.
 * Only router_find_queue() may call back before it returns. */
#pragma once

#include "common/logic/shard_client.h"

struct router;
struct router_poll;
/* A cached queue, counted by reference. */
struct queue;

struct queue *queue_ref(struct queue *queue);
void queue_unref(struct queue *queue);
/* The newest record known. Good until control returns to the loop. */
const Pb__Queue *queue_record(const struct queue *queue);

/* Looks up "<account>/<name>" in the cache, or on a miss in the catalog. The status is OK,
 * NO_SUCH_QUEUE or UNAVAILABLE. */
typedef void router_found(void *context, Pb__Status status, struct queue *queue);
void router_find_queue(struct router *router, const char *name, router_found *done, void *context);

/* Asks the catalog, and brings the cache up to date with the answer. */
void router_catalog(struct router *router, const Pb__CatalogRequest *request, shard_client_done *done,
                    void *context);

/* One result for each item, in order. Partitions answer apart, so any mix of statuses can come. */
typedef void router_items_done(void *context, const Pb__ItemResult *results, size_t count);

void router_send(struct router *router, struct queue *queue, Pb__Message *const *messages, size_t count,
                 router_items_done *done, void *context);
void router_delete(struct router *router, struct queue *queue, Pb__ReceiptChange *const *changes,
                   size_t count, router_items_done *done, void *context);
void router_change_visibility(struct router *router, struct queue *queue, Pb__ReceiptChange *const *changes,
                              size_t count, router_items_done *done, void *context);

struct receive_options {
    uint32_t max_messages;
    uint32_t visibility_s;
    uint32_t wait_ms;       /* 0 for a short poll. */
    const char *attempt_id; /* NULL for none. Ignored on a standard queue. */
    double reorder;         /* These two are as in Pb__ReceiveRequest. */
    uint64_t reorder_seed;
};

/* Any status but OK comes with no deliveries. Their checksums have been verified. Their receipts
 * belong to `queue`, which is a later incarnation of the one asked if that had been deleted. */
typedef void router_received(void *context, Pb__Status status, struct queue *queue,
                             Pb__Delivery *const *deliveries, size_t count);
/* The handle is good until `done` is called. */
struct router_poll *router_receive(struct router *router, struct queue *queue,
                                   const struct receive_options *options, router_received *done,
                                   void *context);
/* Ends a long poll's wait. `done` is called later, with whatever a claim under way brings. */
void router_stop_waiting(struct router_poll *poll);
/* The client has gone: the poll claims nothing more, and `done` will not be called. */
void router_abandon(struct router_poll *poll);

/* Sums over all partitions, or fails if one cannot be asked (P7). */
typedef void router_counted(void *context, Pb__Status status, const Pb__Counts *counts);
void router_count(struct router *router, struct queue *queue, router_counted *done, void *context);
