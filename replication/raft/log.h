/* log.h: a shard's log: its tail in memory and on disk, the membership that it implies, and applying. */
#pragma once

#include "replication/raft/raft.h"

/* False if it is a membership that makes no sense. */
bool raft_can_load(const struct raft *raft, const Pb__Entry *record);
/* Each takes the entry's reference. Loading does not write it again. */
void raft_append(struct raft *raft, struct entry entry);
void raft_load_entry(struct raft *raft, struct entry entry);
void raft_truncate(struct raft *raft, uint64_t last);
/* Starts the log afresh, from what the tail now holds and this membership. */
void raft_reset_log(struct raft *raft, const struct membership *membership);
void raft_apply(struct raft *raft);

/* For the leader. */

/* Takes a reference. */
uint64_t leader_append(struct raft *raft, GBytes *data, bool membership);
void leader_change_membership(struct raft *raft, const struct membership *membership);
