#include "replication/raft/leader.h"

#include "replication/raft/follower.h"
#include "replication/raft/in_sync.h"
#include "replication/raft/log.h"
#include "replication/raft/steering.h"
#include "replication/raft/transfer.h"

enum {
    /* Kept in memory for a follower that sends do not wait for. Beyond it, that one reads from disk. */
    TAIL_SPARE_BYTES = 2 * 1024 * 1024
};

void leader_start(struct raft *raft)
{
    raft_count(raft, "leader_elected");
    raft->site->news.won++;
    raft->role = ROLE_LEADER;
    raft->leader = g_new(struct leader, 1);
    *raft->leader = (struct leader){.first_index = raft->tail.last + 1};
    followers_reseat(raft);
    EACH_FOLLOWER (follower, raft)
        follower->lagging = follower->id == raft->election.stalled_id;

    struct membership draft = raft->membership;
    in_sync_mark(raft, &draft);
    leader_change_membership(raft, &draft);
}

void leader_stop(struct raft *raft)
{
    struct leader *leader = raft->leader;
    if (leader->serving) {
        leader->serving = false;
        raft->site->machine_ops->stop_leading(raft->replica->machine);
        raft->site->view_stale = true;
    }
    for (int seat = 0; seat < MEMBERS_MAX; seat++)
        follower_free(g_steal_pointer(&leader->followers[seat]));
    g_hash_table_remove_all(raft->replica->cached);
    g_clear_pointer(&raft->leader, g_free);
    raft->role = ROLE_FOLLOWER;
    raft->site->news.lost++;
}

void leader_peer_changed(struct raft *raft, struct peer *peer, bool relinked)
{
    EACH_FOLLOWER (follower, raft) {
        if (follower->peer != peer)
            continue;
        if (relinked)
            follower_probe(follower, follower->next - 1);
        raft->leader->review_due = raft->leader->progress_due = true;
        raft_wake(raft);
    }
}

static bool quorum_heard(const struct raft *raft)
{
    uint64_t heard_at_ms[MEMBERS_MAX] = {0};
    for (int seat = 0; seat < raft->membership.count; seat++)
        heard_at_ms[seat] = seat == raft->seat ? raft_now(raft) : raft->leader->followers[seat]->heard_at_ms;
    return raft_now(raft) - membership_agreed(&raft->membership, heard_at_ms) < raft_timeout_ms(raft);
}

/* Followers that can hear but not answer need not wait out another timeout. */
static void resign(struct raft *raft)
{
    raft_count(raft, "quorum_lost");
    Pb__Resignation resignation = PB__RESIGNATION__INIT;
    EACH_FOLLOWER (follower, raft)
        if (follower_reachable(follower))
            raft_send(raft, follower->peer, PEER_MESSAGE(RESIGNATION, resignation, &resignation));
}

bool leader_tick(struct raft *raft)
{
    if (!quorum_heard(raft)) {
        resign(raft);
        return false;
    }
    in_sync_measure(raft);
    transfer_tick(raft);
    EACH_FOLLOWER (follower, raft)
        follower->beat_due = true;
    raft->leader->review_due = true;
    raft_wake(raft);
    return true;
}

static void advance_commit(struct raft *raft)
{
    uint64_t synced[MEMBERS_MAX] = {0};
    for (int seat = 0; seat < raft->membership.count; seat++)
        synced[seat] = seat == raft->seat ? raft->synced : raft->leader->followers[seat]->synced;
    const uint64_t agreed = membership_agreed(&raft->membership, synced);
    /* Counting copies commits only entries of this term. */
    if (agreed >= raft->leader->first_index)
        raft->commit = MAX(raft->commit, agreed);
}

static void review(struct raft *raft)
{
    raft->leader->review_due = false;
    struct membership draft = raft->membership;
    /* A successor that has been told to campaign must not find its log short. */
    if (!raft->leader->handover.ordered && in_sync_mark(raft, &draft))
        leader_change_membership(raft, &draft);
    steering_review(raft);
}

static void release_tail(struct raft *raft)
{
    uint64_t index = raft->leader->safe;
    EACH_FOLLOWER (follower, raft)
        if (follower->pace == PACE_STREAM && follower->next <= index && follower_answering(follower) &&
            tail_bytes_after(&raft->tail, follower->next - 1) <= TAIL_SPARE_BYTES)
            index = follower->next - 1;
    tail_release(&raft->tail, index);
}

void leader_work(struct raft *raft)
{
    struct leader *leader = raft->leader;
    advance_commit(raft);
    raft_apply(raft);
    if (leader->review_due)
        review(raft);
    in_sync_advance(raft);
    if (leader->serving && leader->progress_due) {
        leader->progress_due = false;
        raft->site->machine_ops->progress(raft->replica->machine);
    }
    raft->floor = in_sync_floor(raft, false);
    EACH_FOLLOWER (follower, raft)
        follower_send(follower);
    transfer_work(raft);
    steering_work(raft);
    release_tail(raft);
}
