/* propose.h: puts a catalog command in the log. */
#pragma once

#include "storage-node/shard/logic.h"

/* `call` is NULL if no client asked. False, and nothing is logged, during a handover. */
bool catalog_propose(struct shard *shard, struct shard_call *call, Pb__CatalogCommand *catalog);
