#include "replication/raft/log.h"

#include "common/base/check.h"
#include "common/base/record.h"
#include "replication/raft/checkpoint.h"
#include "replication/raft/fetch.h"
#include "replication/raft/follower.h"
#include "replication/raft/in_sync.h"
#include "replication/raft/proof.h"

static void forget_syncs_after(struct raft *raft, uint64_t index)
{
    raft->synced = MIN(raft->synced, index);
    for (size_t i = 0; i < G_N_ELEMENTS(raft->writes); i++)
        raft->writes[i].last = MIN(raft->writes[i].last, index);
}

static struct membership membership_in(const struct raft *raft, const struct entry *entry)
{
    struct arena arena = {0};
    struct membership membership;
    const Pb__Membership *record = record_unpack_bytes(&arena, &pb__membership__descriptor, entry->data);
    const bool valid = membership_from_record(&membership, record, raft->site->names);
    ASSERT(valid); /* The entry passed its checksum. */
    arena_clear(&arena);
    return membership;
}

bool raft_can_load(const struct raft *raft, const Pb__Entry *record)
{
    if (!record->membership)
        return true;
    struct arena arena = {0};
    const Pb__Membership *members =
        record_unpack(&arena, &pb__membership__descriptor, record->data.data, record->data.len);
    const bool valid = membership_from_record(&(struct membership){0}, members, raft->site->names);
    arena_clear(&arena);
    return valid;
}

static void use_membership(struct raft *raft, struct membership membership, uint64_t index)
{
    struct cluster *cluster = &raft->site->cluster;
    raft->membership = membership;
    raft->membership_index = index;
    raft->seat = membership_seat(&membership, cluster->member_id);
    for (int seat = 0; seat < membership.count; seat++)
        raft->peers[seat] = peers_get(&cluster->peers, membership.members[seat].node);
    if (raft->role == ROLE_LEADER)
        followers_reseat(raft);
}

void raft_load_entry(struct raft *raft, struct entry entry)
{
    tail_append(&raft->tail, entry);
    if (entry.membership)
        use_membership(raft, membership_in(raft, &entry), entry.index);
}

void raft_append(struct raft *raft, struct entry entry)
{
    const Pb__Entry record = entry_to_record(&entry);
    disk_put_record(&raft->site->disk, key_entry(raft->replica->shelf, entry.index), &record);
    raft_load_entry(raft, entry);
    raft_await_sync(raft);
}

void raft_truncate(struct raft *raft, uint64_t last)
{
    ASSERT(raft->role == ROLE_FOLLOWER && last >= raft->commit);
    raft_count(raft, "log_truncated");
    const struct shelf shelf = raft->replica->shelf;
    disk_erase_range(&raft->site->disk, key_entry(shelf, last + 1), key_entry(shelf, raft->tail.last + 1));
    tail_truncate(&raft->tail, last);
    forget_syncs_after(raft, last);
    if (raft->membership_index <= last)
        return;
    uint64_t index = last;
    while (index > raft->applied && !tail_entry(&raft->tail, index)->membership)
        index--;
    if (index > raft->applied)
        use_membership(raft, membership_in(raft, tail_entry(&raft->tail, index)), index);
    else
        use_membership(raft, raft->applied_membership, index);
}

void raft_reset_log(struct raft *raft, const struct membership *membership)
{
    ASSERT(raft->role == ROLE_FOLLOWER);
    forget_syncs_after(raft, 0);
    raft->commit = raft->applied = raft->tail.last;
    raft->floor = raft->tail.base;
    raft->following.accepted = raft->following.acked = 0;
    raft->following.caught_up = false;
    raft->applied_membership = *membership;
    use_membership(raft, *membership, raft->applied);
}

static void apply_membership(struct raft *raft, const struct entry *entry)
{
    const struct membership before = raft->applied_membership;
    raft->applied_membership = membership_in(raft, entry);
    if (raft->role != ROLE_LEADER)
        return;
    raft->leader->review_due = true;
    for (int seat = 0; seat < before.count; seat++) {
        struct peer *peer = peers_get(&raft->site->cluster.peers, before.members[seat].node);
        if (peer != NULL)
            proof_give(raft, peer);
    }
}

void raft_apply(struct raft *raft)
{
    struct replica *replica = raft->replica;
    while (raft->applied < raft->commit) {
        /* A copy, because the machine may propose and so move the tail. */
        const struct entry entry = *tail_entry(&raft->tail, ++raft->applied);
        if (entry.membership)
            apply_membership(raft, &entry);
        else
            raft->site->machine_ops->apply(replica->machine, entry.index, entry.term, entry.data);
        pins_store(&replica->pins, entry.index);
        fetch_cache(replica, entry.index, entry.data);
        checkpoint_note_applied(replica, &entry);
        if (raft->role == ROLE_LEADER && entry.index == raft->leader->first_index) {
            raft->leader->serving = true;
            in_sync_advance(raft);
            raft->site->view_stale = true;
            raft->site->machine_ops->start_leading(replica->machine);
        }
    }
}

uint64_t leader_append(struct raft *raft, GBytes *data, bool membership)
{
    struct entry entry = {
        .index = raft->tail.last + 1,
        .term = raft->term,
        .committed = raft->commit,
        .membership = membership,
        .data = g_bytes_ref(data),
    };
    entry_seal(&entry, raft->shard);
    raft_wake(raft);
    raft_append(raft, entry);
    return entry.index;
}

void leader_change_membership(struct raft *raft, const struct membership *membership)
{
    struct arena arena = {0};
    g_autoptr(GBytes) data = record_pack(membership_to_record(membership, &arena));
    arena_clear(&arena);
    leader_append(raft, data, true);
    raft->leader->progress_due = true;
}
