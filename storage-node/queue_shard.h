/* queue_shard.h: the logic of every shard but the catalog: a set of partitions, and their leads. */
#pragma once

#include "storage-node/shard/logic.h"

extern const struct shard_logic queue_shard_logic;
