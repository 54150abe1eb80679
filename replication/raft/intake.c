#include "replication/raft/intake.h"

#include "replication/raft/checkpoint.h"
#include "replication/raft/log.h"
#include "replication/raft/replica.h"

struct intake {
    struct raft *raft;
    link_id link;
    uint64_t index;
    uint64_t term;
    struct membership membership;
    struct replica *replica;

    bool has_rows;
    uint64_t wanted; /* Once it has the rows: the next pinned entry, or PINS_NONE. */
    uint64_t batch;  /* The next pull waits for this one; 0 while a chunk is awaited. */
    uint64_t active_at_ms;
};

static void pull(struct site *site, link_id link, Pb__SnapshotStep step, uint64_t index)
{
    Pb__SnapshotPull request = PB__SNAPSHOT_PULL__INIT;
    request.step = step;
    request.index = index;
    link_send(site->net, link, PEER_MESSAGE(PULL, pull, &request));
}

static uint32_t next_generation(const struct raft *raft)
{
    return raft->replica == NULL ? 0 : raft->replica->shelf.generation + 1;
}

void intake_free(struct intake *intake)
{
    if (intake == NULL)
        return;
    intake->raft->site->intakes--;
    intake->raft->intake = NULL;
    replica_free(intake->replica);
    g_free(intake);
}

void intake_erase(struct raft *raft)
{
    raft_count(raft, "snapshot_discarded");
    disk_erase_shelf(&raft->site->disk, (struct shelf){raft->shard, next_generation(raft)});
    disk_erase(&raft->site->disk, key_meta(raft->shard, META_INTAKE));
}

void intake_abort(struct raft *raft)
{
    if (raft->intake == NULL)
        return;
    pull(raft->site, raft->intake->link, PB__SNAPSHOT_STEP__SNAPSHOT_REFUSED, 0);
    intake_free(raft->intake);
    intake_erase(raft);
}

void intake_link_closed(struct site *site, link_id link)
{
    for (uint32_t shard = 0; site->intakes > 0 && shard < site->shards; shard++)
        if (site->rafts[shard].intake != NULL && site->rafts[shard].intake->link == link)
            intake_abort(&site->rafts[shard]);
}

void intake_tick(struct raft *raft)
{
    if (raft->intake != NULL && raft_now(raft) - raft->intake->active_at_ms >= SNAPSHOT_PATIENCE_MS)
        intake_abort(raft);
}

/* A log that reaches the snapshot may hold later entries that have been acknowledged, and must stay. */
static bool has_state_at(const struct raft *raft, uint64_t index, uint64_t term)
{
    return raft->replica != NULL && (index <= raft->commit || tail_matches(&raft->tail, index, term));
}

/* The offer counts only from the leader that the shard already follows, whose term it must have. */
static bool acceptable(const struct raft *raft, uint64_t term, const Pb__SnapshotOffer *offer)
{
    const struct site *site = raft->site;
    return offer->cluster_id == site->cluster.founding->cluster_id &&
           offer->member_id == site->cluster.member_id && offer->position->index >= raft->removed_at &&
           term == raft->term && raft->role == ROLE_FOLLOWER && raft->loader == NULL &&
           (raft->intake != NULL || site->intakes < INTAKES_MAX);
}

static void take_offer(struct raft *raft, link_id link, uint64_t term, const Pb__SnapshotOffer *offer)
{
    struct site *site = raft->site;
    struct membership membership;
    if (!acceptable(raft, term, offer) ||
        !membership_from_record(&membership, offer->membership, site->names)) {
        pull(site, link, PB__SNAPSHOT_STEP__SNAPSHOT_REFUSED, 0);
        return;
    }
    intake_abort(raft);
    site->intakes++;
    raft->intake = g_new(struct intake, 1);
    *raft->intake = (struct intake){
        .raft = raft,
        .link = link,
        .index = offer->position->index,
        .term = offer->position->term,
        .membership = membership,
        .replica = replica_new(raft, next_generation(raft)),
        .active_at_ms = raft_now(raft),
    };
    pull(site, link, PB__SNAPSHOT_STEP__SNAPSHOT_ROWS, 0);
}

static bool take_rows(struct intake *intake, const Pb__SnapshotChunk *chunk)
{
    struct replica *replica = intake->replica;
    for (size_t i = 0; i < chunk->n_rows; i++) {
        const struct slice key = {chunk->rows[i]->key.data, chunk->rows[i]->key.len};
        const struct slice sealed = {chunk->rows[i]->value.data, chunk->rows[i]->value.len};
        if (!replica_restore(replica, key, sealed))
            return false;
        disk_put(&intake->raft->site->disk, key_row(replica->shelf, key), sealed);
    }
    intake->has_rows = !chunk->more_rows;
    intake->wanted = pins_next_pinned(&replica->pins, 0);
    return true;
}

/* The sender's disk also has entries that nothing pins. False if none was of use. */
static bool take_entries(struct intake *intake, const Pb__SnapshotChunk *chunk)
{
    const uint64_t first = intake->wanted;
    for (size_t i = 0; i < chunk->n_entries; i++) {
        const Pb__Entry *record = chunk->entries[i];
        if (record->index != intake->wanted || !entry_intact(record, intake->raft->shard))
            continue;
        disk_put_record(&intake->raft->site->disk, key_entry(intake->replica->shelf, record->index), record);
        intake->wanted = pins_next_pinned(&intake->replica->pins, record->index + 1);
    }
    return intake->wanted != first;
}

static void take_chunk(struct intake *intake, const Pb__SnapshotChunk *chunk)
{
    struct raft *raft = intake->raft;
    disk_put(&raft->site->disk, key_meta(raft->shard, META_INTAKE), (struct slice){"", 0});
    if (!(intake->has_rows ? take_entries(intake, chunk) : take_rows(intake, chunk))) {
        intake_abort(raft);
        return;
    }
    intake->active_at_ms = raft_now(raft);
    intake->batch = raft->site->disk.open_batch;
    raft_await_sync(raft);
}

void intake_received(struct site *site, link_id link, const Pb__PeerMessage *message)
{
    struct raft *raft = message->shard < site->shards ? &site->rafts[message->shard] : NULL;
    if (raft == NULL)
        pull(site, link, PB__SNAPSHOT_STEP__SNAPSHOT_REFUSED, 0);
    else if (message->kind_case == PB__PEER_MESSAGE__KIND_OFFER)
        take_offer(raft, link, message->term, message->offer);
    else if (raft->intake != NULL && raft->intake->link == link && raft->intake->batch == 0)
        take_chunk(raft->intake, message->chunk);
}

static void install(struct intake *intake)
{
    struct raft *raft = intake->raft;
    struct site *site = raft->site;
    if (raft->replica != NULL)
        disk_erase_shelf(&site->disk, raft->replica->shelf);
    disk_erase(&site->disk, key_meta(raft->shard, META_INTAKE));
    replica_free(raft->replica);
    raft->replica = g_steal_pointer(&intake->replica);
    tail_fini(&raft->tail);
    tail_init(&raft->tail, intake->index, intake->term);
    raft_reset_log(raft, &intake->membership);
    checkpoint_resume(raft->replica, intake->index, 0);
    checkpoint_write_row(raft);
    raft_count(raft, "snapshot_installed");
    site->news.installed++;
    pull(site, intake->link, PB__SNAPSHOT_STEP__SNAPSHOT_DONE, 0);
    intake_free(intake);
}

bool intake_work(struct raft *raft)
{
    struct intake *intake = raft->intake;
    if (intake == NULL || intake->batch == 0 || !disk_has_synced(&raft->site->disk, intake->batch))
        return false;
    intake->batch = 0;
    if (has_state_at(raft, intake->index, intake->term)) {
        intake_abort(raft);
    } else if (!intake->has_rows) {
        pull(raft->site, intake->link, PB__SNAPSHOT_STEP__SNAPSHOT_ROWS, 0);
    } else if (intake->wanted != PINS_NONE) {
        pull(raft->site, intake->link, PB__SNAPSHOT_STEP__SNAPSHOT_ENTRIES, intake->wanted);
    } else {
        install(intake);
        return true;
    }
    return false;
}
