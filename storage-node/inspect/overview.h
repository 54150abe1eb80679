/* overview.h: all the partitions that a node leads, at a cost that grows only with the lively ones. */
#pragma once

#include "storage-node/shard/logic.h"

void overview_busiest(struct shard_context *context, const Pb__BusiestRequest *request,
                      Pb__Response *response, struct arena *arena);
void overview_write_metrics(struct shard_context *context, GString *out);
