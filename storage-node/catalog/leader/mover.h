/* mover.h: carries out the active move tasks. It exists while this replica leads.
 *
 * Each partition of the source counts what it has moved for a task, and is only ever asked to bring
 * that count up to a figure. A repeated request so moves nothing twice, and a new leader learns where
 * the task stands by asking for nothing. */
#pragma once

#include "storage-node/catalog/state/state.h"
#include "storage-node/shard/logic.h"

struct mover;

struct mover *mover_new(struct shard *shard, const struct catalog_state *state);
void mover_free(struct mover *mover);

/* The source's tasks have changed. */
void mover_review(struct mover *mover, const char *source);
