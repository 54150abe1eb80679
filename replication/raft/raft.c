#include "replication/raft/raft.h"

#include "common/base/order.h"

bool raft_active(const struct raft *raft)
{
    return raft->replica != NULL && raft->loader == NULL;
}

bool raft_votes(const struct raft *raft)
{
    return raft_active(raft) && raft->seat >= 0 && member_votes(&raft->membership.members[raft->seat]);
}

uint64_t raft_now(const struct raft *raft)
{
    return peers_now(&raft->site->cluster.peers);
}

uint64_t raft_timeout_ms(const struct raft *raft)
{
    return raft->site->config->election_timeout_ms;
}

void raft_count(const struct raft *raft, const char *event)
{
    env_count(raft->site->env, event);
}

void raft_accuse(struct raft *raft, const struct peer *peer, const char *deed)
{
    const struct cluster *cluster = &raft->site->cluster;
    g_autofree char *reason =
        g_strdup_printf("node %s broke Raft's rules in shard %u: %s", peer->name, raft->shard, deed);
    cluster->listener->failed(cluster->context, reason);
}

void raft_send(struct raft *raft, struct peer *to, Pb__PeerMessage *message)
{
    message->shard = raft->shard;
    message->term = raft->term;
    peer_send(to, message);
}

int raft_seat_of(const struct raft *raft, const struct peer *peer)
{
    return membership_seat(&raft->membership, peer->member_id);
}

void raft_save_vote(struct raft *raft)
{
    Pb__VoteRow row = PB__VOTE_ROW__INIT;
    row.term = raft->term;
    row.voted_for = raft->voted_for;
    row.removed_at = raft->removed_at;
    disk_put_sealed_record(&raft->site->disk, key_meta(raft->shard, META_VOTE), &row);
    raft->vote_batch = raft->site->disk.open_batch;
    raft_await_sync(raft);
}

bool raft_vote_synced(const struct raft *raft)
{
    return disk_has_synced(&raft->site->disk, raft->vote_batch);
}

void raft_wake(struct raft *raft)
{
    struct site *site = raft->site;
    if (raft->awake)
        return;
    raft->awake = true;
    g_queue_push_tail_link(&site->awake, &raft->awake_link);
    timer_advance(site->env, &site->turn, 0, site->end_turn, site);
}

Pb__Position raft_last(const struct raft *raft)
{
    Pb__Position last = PB__POSITION__INIT;
    last.index = raft->tail.last;
    last.term = tail_term(&raft->tail, last.index);
    return last;
}

int position_order(const Pb__Position *left, const Pb__Position *right)
{
    return left->term != right->term ? order_of(left->term, right->term)
                                     : order_of(left->index, right->index);
}

static void batch_synced(void *context)
{
    struct raft *raft = context;
    raft->synced = MAX(raft->synced, raft->writes[raft->site->disk.synced_batch % 2].last);
    raft_wake(raft);
}

void raft_await_sync(struct raft *raft)
{
    const uint64_t batch = raft->site->disk.open_batch;
    if (raft->writes[batch % 2].batch != batch)
        disk_after_sync(&raft->site->disk, batch_synced, raft);
    raft->writes[batch % 2].batch = batch;
    raft->writes[batch % 2].last = raft->tail.last;
}
