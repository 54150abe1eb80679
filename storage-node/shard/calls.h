/* calls.h: a leader's open calls, each from its request, through the log, to its answer.
 *
 * What the logic uses of them is in logic.h. */
#pragma once

#include "storage-node/shard/logic.h"

/* Needs shard_accepts(). */
void shard_serve(struct shard *shard, link_id link, const Pb__Request *request);
/* Answers the calls that waited for copies. */
void shard_progress(struct shard *shard);

/* A tree for shard->calls. */
GTree *calls_table_new(void);
/* Moves on the call that waited for this entry, if there is one. */
void calls_release_applied(struct shard *shard, uint64_t index, const Pb__Response *outcome);
/* Leadership has ended: answers INTERRUPTED to those that have no answer yet, and frees them all. */
void calls_interrupt(struct shard *shard);
