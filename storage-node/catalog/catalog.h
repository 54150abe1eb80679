/* catalog.h: the logic of shard 0, which holds the queues, the move tasks and the directory. */
#pragma once

#include "storage-node/shard/logic.h"

extern const struct shard_logic catalog_logic;
