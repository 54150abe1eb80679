/* leader.h: what only the catalog's leader does: it logs requests, finishes their answers, tells
 * clients of changes, and runs the background work. It exists between start_leading() and stop_leading(). */
#pragma once

#include "storage-node/catalog/state/state.h"
#include "storage-node/shard/logic.h"

struct catalog_leader;

/* Listens to the state until it is freed. The process was running at `started_ms`. */
struct catalog_leader *leader_new(struct shard *shard, struct catalog_state *state, uint64_t started_ms);
void leader_free(struct catalog_leader *leader);

void leader_serve(struct catalog_leader *leader, struct shard_call *call, const Pb__CatalogRequest *request);
void leader_finish(struct catalog_leader *leader, struct shard_call *call, Pb__Response *outcome);
/* This command has been applied. */
void leader_settled(struct catalog_leader *leader, const Pb__CatalogCommand__Settled *settled);
