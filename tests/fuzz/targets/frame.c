/* A byte that picks a link, and a frame that arrives on it, for the logic of a node or a router.
 *
 * A node may stop because its peer has broken Raft's rules, and the cluster is then replaced. Anything else
 * that stops a process is a finding. */
#include "common/logic/frame.h"

#include <string.h>

#include "chaos/sim/world/wire.h"
#include "common/base/check.h"
#include "common/base/record.h"
#include "replication/host_state.h"
#include "storage-node/node.h"
#include "tests/fuzz/cluster.h"
#include "tests/fuzz/input.h"

enum {
    PROCESSES = 4,
    FIRST_WORDS = UINT8_MAX, /* In place of a link: the first that a node with an empty disk hears. */
};

struct arrival {
    const struct link *link;
    const Pb__Frame *frame;
};

static bool joins(const struct link *link, unsigned to, unsigned from)
{
    return link->open && link->end != NULL && link->port->process->number == to &&
           link->end->peer->link->port->process->number == from;
}

/* The byte names the two processes and one of the links between them, and so outlasts a reconnection. */
static const struct link *pick_link(const struct world *world, unsigned byte)
{
    const GPtrArray *links = world->network->links;
    unsigned skip = byte / PROCESSES / PROCESSES;
    for (guint i = 0; i < links->len; i++)
        if (joins(links->pdata[i], byte % PROCESSES, byte / PROCESSES % PROCESSES) && skip-- == 0)
            return links->pdata[i];
    return NULL;
}

/* A chunk is heard only after an offer of what the receiver lacks. */
static void add_offer(GByteArray *frame, uint32_t shard)
{
    Pb__Position position = PB__POSITION__INIT;
    position.index = 100;
    Pb__SnapshotOffer offer = PB__SNAPSHOT_OFFER__INIT;
    offer.position = &position;
    offer.membership = &(Pb__Membership)PB__MEMBERSHIP__INIT;
    Pb__Envelope envelope = PB__ENVELOPE__INIT;
    envelope.kind_case = PB__ENVELOPE__KIND_PEER;
    envelope.peer = PEER_MESSAGE(OFFER, offer, &offer);
    envelope.peer->shard = shard;
    frame_add(frame, &envelope);
}

static void add_seed(unsigned byte, const Pb__Envelope *envelope)
{
    g_autoptr(GByteArray) seed = g_byte_array_append(g_byte_array_new(), &(uint8_t){byte}, 1);
    frame_begin(seed);
    if (envelope->kind_case == PB__ENVELOPE__KIND_PEER &&
        envelope->peer->kind_case == PB__PEER_MESSAGE__KIND_CHUNK)
        add_offer(seed, envelope->peer->shard);
    frame_add(seed, envelope);
    input_add_seed(seed->data, seed->len);
}

static void record(void *seen, const struct passage *passage)
{
    const struct world *world = server_of(passage->to)->world;
    const Pb__Envelope *envelope = passage->envelope;
    const bool from_peer = envelope->kind_case == PB__ENVELOPE__KIND_PEER;
    const unsigned kind = from_peer ? 16 + envelope->peer->kind_case : envelope->kind_case;
    if (!g_hash_table_add(seen, GSIZE_TO_POINTER(pb__envelope__get_packed_size(envelope) << 8 | kind)))
        return;
    const unsigned ends = passage->from->number * PROCESSES + passage->to->number;
    for (unsigned byte = ends; byte < FIRST_WORDS && pick_link(world, byte) != NULL;
         byte += PROCESSES * PROCESSES)
        add_seed(byte, envelope);
    if (from_peer && envelope->peer->kind_case == PB__PEER_MESSAGE__KIND_HELLO)
        add_seed(FIRST_WORDS, envelope);
}

/* From a cluster's start, and from the rebuilding of a node, which takes elections and snapshots. */
void make_seeds(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct world *world = cluster_for_input(&(struct observer){.arrived = record, .context = seen});
    ASSERT(world->server_count == PROCESSES);
    server_wipe(&world->nodes[0]);
    server_start(&world->nodes[0]);
    scheduler_run_for(world->scheduler, 10 * SECOND);
    g_array_set_size(world->observers, world->observers->len - 1);
    cluster_retire();
}

/* Changed entries become memberships. What a sealed command says is its leader's word, and is not checked. */
static void seal_entries(const Pb__Append *append, uint32_t shard)
{
    for (size_t i = 0; i < append->n_entries; i++) {
        Pb__Entry *record = append->entries[i];
        if (entry_intact(record, shard))
            continue;
        record->membership = true;
        struct entry entry = entry_from_record(record);
        entry_seal(&entry, shard);
        record->checksum = entry.checksum;
        g_bytes_unref(entry.data);
    }
}

/* Fills in what a peer would know and the fuzzer cannot guess. */
static void make_credible(Pb__PeerMessage *message, struct node *receiver)
{
    const struct site *site = &node_host(receiver)->site;
    if (message->kind_case == PB__PEER_MESSAGE__KIND_APPEND) {
        seal_entries(message->append, message->shard);
    } else if (message->kind_case == PB__PEER_MESSAGE__KIND_OFFER && message->shard < site->shards) {
        message->term = site->rafts[message->shard].term;
        message->offer->cluster_id = site->cluster.founding->cluster_id;
        message->offer->member_id = site->cluster.member_id;
    } else if (message->kind_case == PB__PEER_MESSAGE__KIND_REMOVAL) {
        message->removal->member_id = site->cluster.member_id;
    }
}

static void arrive(void *context)
{
    const struct arrival *arrival = context;
    const struct link *link = arrival->link;
    struct node *node = server_of(link->port->process)->node;
    for (size_t i = 0; i < arrival->frame->n_envelopes && link->open; i++) {
        const Pb__Envelope *envelope = arrival->frame->envelopes[i];
        if (node != NULL && envelope->kind_case == PB__ENVELOPE__KIND_PEER)
            make_credible(envelope->peer, node);
        link->handler->received(link->context, link->id, envelope);
    }
}

static void node_failed(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct process *process,
                        const char *reason)
{
    ASSERT(strstr(reason, "broke Raft's rules") != NULL);
    cluster_retire();
}

static bool is_for(void *process, const struct passage *passage)
{
    return passage->to == process;
}

static const struct link *link_to_empty_node(struct world *world)
{
    struct server *node = &world->nodes[0];
    server_wipe(node);
    server_start(node);
    world_observe(world, &(struct observer){.withholds = is_for, .context = &node->process});
    scheduler_run_for(world->scheduler, 200 * MILLISECOND);
    cluster_retire();
    return pick_link(world, PROCESSES * world->nodes[1].process.number + node->process.number);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct arena arena = {0};
    GError *error = NULL;
    const Pb__Frame *frame = frame_read(&arena, data + 1, size - 1, &error);
    check_outcome(frame != NULL, &error);
    if (frame != NULL) {
        record_copy(&arena, frame); /* Logic copies and logs parts of a frame, so this must not fail. */
        struct world *world = cluster_for_input(&(struct observer){.failed = node_failed});
        struct arrival arrival = {
            data[0] == FIRST_WORDS ? link_to_empty_node(world) : pick_link(world, data[0]), frame};
        if (arrival.link != NULL) {
            process_post(arrival.link->port->process, arrive, &arrival, NULL);
            scheduler_run_for(world->scheduler, 10 * MILLISECOND);
        }
    }
    arena_clear(&arena);
    return 0;
}
