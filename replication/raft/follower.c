#include "replication/raft/follower.h"

#include "common/base/check.h"
#include "common/base/record.h"
#include "replication/raft/fetch.h"
#include "replication/raft/in_sync.h"
#include "replication/raft/snapshot.h"

enum {
    APPEND_ENTRIES_MAX = 512,
    APPEND_BYTES = 256 * 1024,
    FLIGHT_BYTES = 4 * 1024 * 1024,
    LINK_BACKLOG_BYTES = 4 * 1024 * 1024,
};

static struct follower *follower_new(struct raft *raft, int seat)
{
    struct follower *follower = g_new(struct follower, 1);
    struct peer *peer = raft->peers[seat];
    *follower = (struct follower){
        .raft = raft,
        .id = raft->membership.members[seat].id,
        .peer = peer,
        .pace = PACE_STREAM,
        .epoch = ++raft->leader->epochs,
        .next = raft->tail.last + 1,
        .needs_after = MAX(raft->floor, raft->tail.base),
        .beat_due = raft->leader->serving, /* Otherwise the term's first entry is about to be sent. */
        .heard_at_ms = peer == NULL ? 0 : peer->heard_at_ms,
        .lag = {raft->commit, raft_now(raft)},
        .steady_since_ms = raft_now(raft),
    };
    return follower;
}

static void end_transfer(struct follower *follower)
{
    struct transfer *transfer = follower->raft->leader->transfer;
    if (transfer == NULL || transfer->follower != follower)
        return;
    struct site *site = follower->raft->site;
    if (transfer->link != 0)
        site->net->hang_up(site->net, transfer->link);
    disk_cancel(&site->disk, transfer);
    reader_cancel(&transfer->reader);
    follower->raft->leader->transfer = NULL;
    site->transfers--;
    record_free(transfer->offer);
    g_free(transfer);
}

void follower_free(struct follower *follower)
{
    if (follower == NULL)
        return;
    end_transfer(follower);
    reader_cancel(&follower->reader);
    g_free(follower);
}

void followers_reseat(struct raft *raft)
{
    ASSERT(raft_votes(raft)); /* A leader hands over before it is replaced. */
    struct follower *seated[MEMBERS_MAX] = {0};
    for (int old_seat = 0; old_seat < MEMBERS_MAX; old_seat++) {
        struct follower *follower = raft->leader->followers[old_seat];
        const int seat = follower == NULL ? -1 : membership_seat(&raft->membership, follower->id);
        if (seat >= 0)
            seated[seat] = follower;
        else
            follower_free(follower);
    }
    for (int seat = 0; seat < raft->membership.count; seat++)
        if (seated[seat] == NULL && seat != raft->seat)
            seated[seat] = follower_new(raft, seat);
    memcpy(raft->leader->followers, seated, sizeof seated);
}

static void restart(struct follower *follower, enum pace pace, uint64_t index)
{
    end_transfer(follower);
    reader_cancel(&follower->reader);
    follower->pace = pace;
    follower->epoch = ++follower->raft->leader->epochs;
    follower->next = index + 1;
    follower->flight_count = 0;
    follower->flight_bytes = 0;
    follower->beat_due = pace == PACE_PROBE;
    raft_wake(follower->raft);
}

void follower_probe(struct follower *follower, uint64_t index)
{
    restart(follower, PACE_PROBE, index);
}

static void require_snapshot(struct follower *follower)
{
    raft_count(follower->raft, "snapshot_needed");
    restart(follower, PACE_SNAPSHOT, follower->raft->tail.last);
    follower->needs_after = 0;
    follower->raft->leader->review_due = true;
}

static void spare(struct follower *follower)
{
    follower->spared_until_ms = raft_now(follower->raft) + SNAPSHOT_PATIENCE_MS;
}

void follower_restored(struct follower *follower, uint64_t index)
{
    follower_probe(follower, index);
    follower->needs_after = index;
    spare(follower);
}

static void take_rejection(struct follower *follower, const Pb__Ack *ack)
{
    const struct tail *tail = &follower->raft->tail;
    const uint64_t index = tail_agreement(tail, ack->hint_index, ack->hint_term);
    if (index < follower->synced) {
        raft_count(follower->raft, "follower_log_shrank");
        follower->synced = index;
    }
    if (follower->pace == PACE_SNAPSHOT)
        return;
    raft_count(follower->raft, "append_rejected");
    follower->needs_after = index;
    if (index < tail->base)
        require_snapshot(follower);
    else
        follower_probe(follower, index);
}

static void land_flights(struct follower *follower)
{
    while (follower->flight_count > 0 && follower->flights[follower->first_flight].last <= follower->synced) {
        follower->flight_bytes -= follower->flights[follower->first_flight].bytes;
        follower->first_flight = (follower->first_flight + 1) % FLIGHTS_MAX;
        follower->flight_count--;
    }
}

void follower_take_ack(struct follower *follower, const Pb__Ack *ack)
{
    struct raft *raft = follower->raft;
    follower->heard_at_ms = raft_now(raft);
    if (ack->epoch != follower->epoch)
        return;
    if (ack->rejected) {
        take_rejection(follower, ack);
        return;
    }
    if (ack->accepted > raft->tail.last) {
        raft_accuse(raft, follower->peer, "it acknowledges an entry that was never sent");
        return;
    }
    if (follower->pace == PACE_PROBE && ack->accepted >= raft->tail.base) {
        follower->pace = PACE_STREAM;
        follower->next = ack->accepted + 1;
    }
    if (ack->synced > follower->synced) {
        follower->synced = follower->needs_after = ack->synced;
        if (follower->spared_until_ms > follower->heard_at_ms && !follower->keeping_up)
            spare(follower);
        land_flights(follower);
        in_sync_note_progress(follower);
    }
    raft_wake(raft);
}

static void send_append(struct follower *follower, uint64_t previous, Pb__Entry **entries, size_t count)
{
    struct raft *raft = follower->raft;
    Pb__Append append = PB__APPEND__INIT;
    append.epoch = follower->epoch;
    append.previous_index = previous;
    append.previous_term = tail_term(&raft->tail, previous);
    append.entries = entries;
    append.n_entries = count;
    append.commit = raft->commit;
    append.floor = raft->floor;
    raft_send(raft, follower->peer, PEER_MESSAGE(APPEND, append, &append));
}

static void send_entries(struct follower *follower, Pb__Entry **entries, size_t count)
{
    send_append(follower, follower->next - 1, entries, count);
    follower->next += count;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += entries[i]->data.len;
    const unsigned place = (follower->first_flight + follower->flight_count++) % FLIGHTS_MAX;
    follower->flights[place].last = follower->next - 1;
    follower->flights[place].bytes = bytes;
    follower->flight_bytes += bytes;
}

static void send_from_memory(struct follower *follower)
{
    const struct tail *tail = &follower->raft->tail;
    Pb__Entry records[APPEND_ENTRIES_MAX];
    Pb__Entry *entries[APPEND_ENTRIES_MAX];
    size_t count = 0;
    for (size_t bytes = 0; count < APPEND_ENTRIES_MAX && bytes < APPEND_BYTES; count++) {
        const struct entry *entry = tail_entry(tail, follower->next + count);
        if (entry == NULL)
            break;
        records[count] = entry_to_record(entry);
        entries[count] = &records[count];
        bytes += records[count].data.len;
    }
    send_entries(follower, entries, count);
}

static void send_from_disk(void *context, Pb__Entry **entries, size_t count)
{
    struct follower *follower = context;
    if (count == 0 || follower->next <= follower->raft->tail.base) {
        require_snapshot(follower);
        return;
    }
    size_t unbroken = 1;
    while (unbroken < count && entries[unbroken]->index == follower->next + unbroken)
        unbroken++;
    raft_count(follower->raft, "catch_up_read");
    send_entries(follower, entries, unbroken);
    raft_wake(follower->raft);
}

static bool has_room(const struct follower *follower)
{
    struct net *net = follower->raft->site->net;
    return follower->flight_count < FLIGHTS_MAX && follower->flight_bytes < FLIGHT_BYTES &&
           net->backlog(net, peer_link(follower->peer)) < LINK_BACKLOG_BYTES;
}

/* Fresh entries may always have one append under way, so that an ack will come to set off the next.
 * Catching up waits for the link, so as not to crowd out them or the heartbeats. */
static void stream(struct follower *follower)
{
    struct raft *raft = follower->raft;
    if (follower->next <= raft->tail.base) {
        require_snapshot(follower);
    } else if (follower->next > raft->tail.released) {
        while (follower->next <= raft->tail.last && (follower->flight_count == 0 || has_room(follower)))
            send_from_memory(follower);
    } else if (has_room(follower)) {
        reader_start(&follower->reader, raft->replica, follower->next, raft->tail.released, send_from_disk,
                     follower);
    }
}

void follower_send(struct follower *follower)
{
    if (!follower_reachable(follower))
        return;
    if (follower->pace == PACE_STREAM && follower->reader.replica == NULL)
        stream(follower);
    if (follower->beat_due)
        send_append(follower, MAX(follower->next - 1, follower->raft->tail.base), NULL, 0);
    follower->beat_due = false;
}
