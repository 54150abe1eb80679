#include "chaos/sim/check/copies.h"

#include "chaos/sim/check/content.h"
#include "chaos/sim/check/inference.h"
#include "chaos/sim/check/violation.h"
#include "chaos/sim/world/survey.h"

/* Where one message is durable. A wipe takes nothing off: P1 does not promise that disks last. */
struct holding {
    int rows[ZONE_COUNT];
    bool ever[ZONE_COUNT];
};

/* A send that a node has been given. */
struct pending {
    link_id link;
    uint64_t id;
    uint32_t shard;
    const struct sim_message *messages[BATCH_MAX];
};

struct copies {
    struct sim_history *history;
    GArray *holdings; /* By message id. */
    GHashTable *pending;
};

static guint hash_pending(const void *data)
{
    const struct pending *pending = data;
    return (guint)(pending->link * 7919 + pending->id);
}

static gboolean equal_pending(const void *left_data, const void *right_data)
{
    const struct pending *left = left_data;
    const struct pending *right = right_data;
    return left->link == right->link && left->id == right->id;
}

static struct holding *holding_of(struct copies *copies, uint32_t id)
{
    if (id >= copies->holdings->len)
        g_array_set_size(copies->holdings, id + 1);
    return &g_array_index(copies->holdings, struct holding, id);
}

static void note_row(void *context, struct process *process, struct slice value, int change)
{
    struct copies *copies = context;
    for (uint32_t id; (id = content_next_id(&value)) != 0;) {
        REQUIRE(id <= copies->history->messages->len, "%s has stored a message that nobody sent",
                process->name);
        holding_of(copies, id)->rows[process->zone] += change;
        holding_of(copies, id)->ever[process->zone] = true;
    }
}

static void note_request(void *context, const struct passage *passage)
{
    struct copies *copies = context;
    const Pb__Request *request = passage->envelope->request;
    if (partition_request(passage, PB__PARTITION_REQUEST__KIND_SEND) == NULL)
        return;
    struct pending *pending = g_new0(struct pending, 1);
    *pending = (struct pending){.link = passage->link, .id = request->id, .shard = request->shard};
    for (size_t i = 0; i < request->partition->send->n_messages; i++)
        pending->messages[i] =
            content_find_by_uuid(copies->history, request->partition->send->messages[i]->uuid);
    g_hash_table_add(copies->pending, pending);
}

static bool is_out_of_sync(struct server *leader, uint32_t shard, unsigned zone)
{
    struct arena arena = {0};
    const Pb__ShardStatus *status = survey_replica(leader, shard, &arena);
    bool listed = false;
    for (size_t i = 0; status != NULL && i < status->n_replicas; i++) {
        const Pb__ReplicaStatus *replica = status->replicas[i];
        listed |= replica->voter && !replica->in_sync &&
                  world_server(leader->world, replica->node)->process.zone == zone;
    }
    arena_clear(&arena);
    return listed;
}

static void check_copies(struct copies *copies, struct server *leader, uint32_t shard,
                         const struct sim_message *message)
{
    const struct holding *holding = holding_of(copies, message->id);
    /* A message can be consumed and erased before its send is answered, and a lagging replica may then
     * catch up without it. */
    const bool may_have_left =
        may_be_gone(message, NEVER) || (message->subject->dead_letter != NULL && message->deliveries != NULL);
    unsigned zones = 0;
    unsigned lacking = 0;
    for (unsigned zone = 0; zone < ZONE_COUNT; zone++) {
        if (may_have_left ? holding->ever[zone] : holding->rows[zone] > 0)
            zones++;
        else
            lacking = zone;
    }
    REQUIRE(zones >= 2, "P1: %s acknowledged message %u, which is durable in %u zones", leader->process.name,
            message->id, zones);
    if (zones == ZONE_COUNT || may_have_left)
        return;
    scheduler_count(leader->world->scheduler, "client_send_on_two_copies", 1);
    REQUIRE(leader->world->config.min_copies < ZONE_COUNT && lacking != leader->process.zone &&
                is_out_of_sync(leader, shard, lacking),
            "P1: %s acknowledged message %u, which is not durable in zone %c", leader->process.name,
            message->id, 'a' + lacking);
}

static void check_response(void *context, const struct passage *passage)
{
    struct copies *copies = context;
    if (passage->envelope->kind_case != PB__ENVELOPE__KIND_RESPONSE)
        return;
    const Pb__Response *response = passage->envelope->response;
    const struct pending key = {.link = passage->link, .id = response->id};
    const struct pending *pending = g_hash_table_lookup(copies->pending, &key);
    if (pending == NULL)
        return;
    for (size_t i = 0; response->status == PB__STATUS__OK && i < response->partition->n_items; i++) {
        const Pb__ItemResult *item = response->partition->items[i];
        const struct sim_message *original = content_find_by_uuid(copies->history, item->original_uuid);
        if (item->status == PB__STATUS__OK)
            check_copies(copies, server_of(passage->from), pending->shard,
                         original != NULL ? original : pending->messages[i]);
    }
    g_hash_table_remove(copies->pending, &key);
}

struct copies *copies_new(struct sim_history *history)
{
    struct copies *copies = g_new(struct copies, 1);
    *copies = (struct copies){
        .history = history,
        .holdings = g_array_new(false, true, sizeof(struct holding)),
        .pending = g_hash_table_new_full(hash_pending, equal_pending, g_free, NULL),
    };
    world_observe(history->world, &(struct observer){.stored = note_row,
                                                     .arrived = note_request,
                                                     .sent = check_response,
                                                     .context = copies});
    return copies;
}

void copies_free(struct copies *copies)
{
    g_array_unref(copies->holdings);
    g_hash_table_destroy(copies->pending);
    g_free(copies);
}
