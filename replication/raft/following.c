#include "replication/raft/following.h"

#include "replication/raft/election.h"
#include "replication/raft/log.h"

static void hear_leader(struct raft *raft, struct peer *from)
{
    raft->role = ROLE_FOLLOWER;
    election_cancel(raft);
    raft->following.leader = from;
    raft->following.heard_at_ms = raft_now(raft);
}

static void reject(struct raft *raft, const Pb__Append *append)
{
    Pb__Ack ack = PB__ACK__INIT;
    ack.epoch = append->epoch;
    ack.rejected = true;
    ack.hint_index =
        MAX(raft->commit, tail_agreement(&raft->tail, append->previous_index, append->previous_term));
    ack.hint_term = tail_term(&raft->tail, ack.hint_index);
    raft_send(raft, raft->following.leader, PEER_MESSAGE(ACK, ack, &ack));
}

/* False if the entry cannot be taken. */
static bool take_entry(struct raft *raft, const Pb__Entry *record, uint64_t index)
{
    if (record->index != index || !entry_intact(record, raft->shard) || !raft_can_load(raft, record)) {
        raft_count(raft, "append_damaged");
        return false;
    }
    if (index < raft->tail.base || tail_matches(&raft->tail, index, record->term))
        return true;
    if (index <= raft->commit) {
        raft_accuse(raft, raft->following.leader, "it would replace a committed entry");
        return false;
    }
    if (index <= raft->tail.last)
        raft_truncate(raft, index - 1);
    raft_append(raft, entry_from_record(record));
    return true;
}

void following_take_append(struct raft *raft, struct peer *from, const Pb__Append *append)
{
    if (raft->role == ROLE_LEADER) {
        raft_accuse(raft, from, "it leads in this node's term");
        return;
    }
    hear_leader(raft, from);
    if (append->epoch < raft->following.epoch)
        return;
    raft->following.epoch = append->epoch;
    uint64_t index = append->previous_index;
    if (raft->replica == NULL ||
        (index >= raft->tail.base && !tail_matches(&raft->tail, index, append->previous_term))) {
        if (raft->replica != NULL && index <= raft->commit)
            raft_accuse(raft, from, "it leads without an entry that is committed");
        else
            reject(raft, append);
        return;
    }
    for (size_t i = 0; i < append->n_entries && take_entry(raft, append->entries[i], index + 1); i++)
        index++;
    raft->following.accepted = MAX(MAX(raft->following.accepted, raft->commit), index);
    raft->commit = MAX(raft->commit, MIN(append->commit, raft->following.accepted));
    raft->floor = append->floor;
    raft->following.caught_up |= raft->commit >= append->commit;
    raft->following.ack_due |= append->n_entries == 0;
    raft_wake(raft);
}

/* A heartbeat is answered even while the disk stalls, but claims only what is on it. */
static void acknowledge(struct raft *raft)
{
    const uint64_t synced = raft_vote_synced(raft) ? MIN(raft->following.accepted, raft->synced) : 0;
    if (raft->following.leader == NULL || (!raft->following.ack_due && synced <= raft->following.acked))
        return;
    Pb__Ack ack = PB__ACK__INIT;
    ack.epoch = raft->following.epoch;
    ack.accepted = raft->following.accepted;
    ack.synced = raft->following.acked = synced;
    raft->following.ack_due = false;
    raft_send(raft, raft->following.leader, PEER_MESSAGE(ACK, ack, &ack));
}

void following_work(struct raft *raft)
{
    if (raft->replica == NULL)
        return;
    acknowledge(raft);
    raft_apply(raft);
    tail_release(&raft->tail, MIN(raft->applied, raft->synced));
}
