/* watch.h: keeps the directory in step with the nodes that the leader hears. */
#pragma once

#include "storage-node/catalog/state/state.h"
#include "storage-node/shard/logic.h"

/* Logs the founders if the state lacks them, or else whatever is news. This process has been running
 * for at least `uptime_ms`. */
void watch_nodes(struct shard *shard, const struct catalog_state *state, uint64_t uptime_ms);
