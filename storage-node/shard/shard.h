/* shard.h: a shard as its node drives it. These follow machine.h; requests come in by calls.h. */
#pragma once

#include "storage-node/shard/logic.h"

struct shard *shard_new(struct shard_context *context, struct replica *replica,
                        const struct shard_logic *logic);
void shard_free(struct shard *shard);
bool shard_restore(struct shard *shard, struct slice key, struct slice value);
void shard_apply(struct shard *shard, uint64_t index, uint64_t term, GBytes *data);
void shard_checkpoint(struct shard *shard, struct rows *rows);
void shard_lead(struct shard *shard);
void shard_follow(struct shard *shard);
