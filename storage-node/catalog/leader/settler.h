/* settler.h: tells the partitions of each unsettled queue of its change, purge or tombstone, logs
 * that they have it, and then answers the calls that waited. It exists while this replica leads. */
#pragma once

#include "storage-node/catalog/state/state.h"
#include "storage-node/shard/logic.h"

struct settler;

/* Takes up whatever an earlier leader left unsettled. */
struct settler *settler_new(struct shard *shard, const struct catalog_state *state);
/* Leaves the waiting calls unanswered. */
void settler_free(struct settler *settler);

/* The queue has become unsettled. */
void settler_add(struct settler *settler, uint64_t queue_id);
/* This command has been applied. */
void settler_settled(struct settler *settler, const Pb__CatalogCommand__Settled *settled);

typedef void settler_done(void *context, struct shard_call *call, Pb__Response *outcome);
/* Calls back, perhaps at once, when the partitions have all that has been applied so far. If they stay
 * out of reach the call is refused as UNAVAILABLE instead, and the work goes on. */
void settler_await(struct settler *settler, uint64_t queue_id, struct shard_call *call, Pb__Response *outcome,
                   settler_done *done, void *context);
