/* A send passes the gate, if its queue has one, and then goes to its messages' partitions. Last
 * come the probes for ids that the gate gave to another group, perhaps one in this very call. After
 * a probe that misses, the gate is asked again: a purge may have freed the id. */
#include "common/base/record.h"
#include "frontend/routing/batch.h"
#include "frontend/routing/hints.h"

enum {
    OVERLAPPING_SENDS = 2,
    FAVOUR_MS = 50,
    FIRST_PROBE_PAUSE_MS = 5,
    LONGEST_PROBE_PAUSE_MS = 250,
};

enum route {
    ROUTE_SEND,
    ROUTE_PROBE,
    ROUTE_SENT,    /* It has its result, and may have been stored. */
    ROUTE_NOWHERE, /* It has its result. */
};

struct send {
    struct routed_batch batch;
    Pb__Message *messages;
    enum route routes[BATCH_MAX];
    uint64_t group_hashes[BATCH_MAX]; /* For a probe, that of the group that has the id. */
    bool keys_at_gate;
    struct share at_gate; /* The items that the gate is being asked about again. */
    uint64_t started_ms;
    struct timer probe_timer;
};

static void start(struct send *send);
static void ask_gate_again(void *context);

/* Sends that overlap go to the leaders of one zone at a time. They then share frames, and so do the
 * receives and deletes that follow them. */
static bool in_favoured_zone(const struct router *router, uint32_t shard)
{
    const uint64_t spell = (router->env->now_ms + router->phase_ms) / FAVOUR_MS;
    return router->sends_out >= OVERLAPPING_SENDS && spell % ZONE_COUNT == shard % ZONE_COUNT;
}

/* The next in turn among those with the most copies in reach. */
static uint32_t choose_partition(struct queue *queue)
{
    uint32_t best = 0;
    uint32_t best_rank = 0;
    for (uint32_t i = 0; i < queue->partitions && (i < ZONE_COUNT || best_rank < 2 * ZONE_COUNT); i++) {
        const uint32_t partition = (queue->next_send + i) % queue->partitions;
        const uint32_t shard = hint_of(queue, partition)->shard;
        const uint32_t copies =
            hint_in_reach(queue, partition) ? shard_client_copies(queue->router->client, shard) : 0;
        const uint32_t rank = 2 * copies + in_favoured_zone(queue->router, shard);
        if (i == 0 || rank > best_rank) {
            best = partition;
            best_rank = rank;
        }
    }
    queue->next_send = best + 1;
    return best;
}

static void scatter(struct send *send, enum route route, batch_share_fn *ask, batch_step *gathered)
{
    struct queue *queue = send->batch.operation.queue;
    uint32_t partitions[BATCH_MAX];
    uint32_t ungrouped = BATCH_SKIP;
    for (size_t i = 0; i < send->batch.count; i++) {
        if (send->routes[i] != route)
            partitions[i] = BATCH_SKIP;
        else if (send->messages[i].group[0] != '\0')
            partitions[i] = placement_partition(queue->id, send->group_hashes[i], queue->partitions);
        else
            partitions[i] = ungrouped = ungrouped == BATCH_SKIP ? choose_partition(queue) : ungrouped;
    }
    batch_scatter(&send->batch, partitions, ask, gathered);
}

static void on_moved(struct operation *operation, Pb__Status status)
{
    struct send *send = (struct send *)operation;
    if (status == PB__STATUS__OK)
        start(send);
    else
        batch_fail(&send->batch, status);
}

/* A probe can overtake the send that it asks about, which may be another front end's. */
static void on_probed(struct routed_batch *batch)
{
    struct send *send = (struct send *)batch;
    struct router *router = batch->operation.router;
    bool all_gone = true;
    bool awaits_original = false;
    for (size_t i = 0; i < batch->count; i++) {
        all_gone &= batch->results[i].status == PB__STATUS__NO_SUCH_QUEUE;
        if (send->routes[i] == ROUTE_PROBE && batch->results[i].status != PB__STATUS__UNAVAILABLE)
            send->routes[i] = ROUTE_NOWHERE;
        awaits_original |= send->routes[i] == ROUTE_PROBE;
    }
    const uint64_t waited_ms = router->env->now_ms - send->started_ms;
    if (awaits_original && waited_ms < router->config->request_timeout_ms)
        timer_start(router->env, &send->probe_timer,
                    CLAMP(waited_ms, FIRST_PROBE_PAUSE_MS, LONGEST_PROBE_PAUSE_MS), ask_gate_again, send);
    else if (all_gone)
        operation_move(&batch->operation, on_moved);
    else
        batch_finish(batch);
}

static Pb__DedupKey *key_of(struct send *send, size_t item, uint64_t group_hash)
{
    Pb__DedupKey *key = record_new(&send->batch.operation.arena, &pb__dedup_key__descriptor);
    key->dedup_id = send->messages[item].dedup_id;
    key->group_hash = group_hash;
    return key;
}

static void ask_probe(struct routed_batch *batch, uint32_t partition, const struct share *share)
{
    struct send *send = (struct send *)batch;
    Pb__DedupKey *keys[BATCH_MAX];
    for (size_t i = 0; i < share->count; i++)
        keys[i] = key_of(send, share->items[i], send->group_hashes[share->items[i]]);
    Pb__ProbeRequest probe = PB__PROBE_REQUEST__INIT;
    probe.keys = keys;
    probe.n_keys = share->count;
    Pb__PartitionRequest request = PB__PARTITION_REQUEST__INIT;
    request.kind_case = PB__PARTITION_REQUEST__KIND_PROBE;
    request.probe = &probe;
    request.paid = true;
    env_count(batch->operation.router->env, "dedup_probed");
    batch_ask(batch, partition, share, &request);
}

static void on_sent(struct routed_batch *batch)
{
    struct send *send = (struct send *)batch;
    for (size_t i = 0; i < batch->count; i++) {
        if (send->routes[i] == ROUTE_SEND)
            send->routes[i] = ROUTE_SENT;
    }
    scatter(send, ROUTE_PROBE, ask_probe, on_probed);
}

static void ask_send(struct routed_batch *batch, uint32_t partition, const struct share *share)
{
    Pb__Message *messages[BATCH_MAX];
    for (size_t i = 0; i < share->count; i++)
        messages[i] = &((struct send *)batch)->messages[share->items[i]];
    Pb__SendRequest body = PB__SEND_REQUEST__INIT;
    body.messages = messages;
    body.n_messages = share->count;
    Pb__PartitionRequest request = PB__PARTITION_REQUEST__INIT;
    request.kind_case = PB__PARTITION_REQUEST__KIND_SEND;
    request.send = &body;
    batch_ask(batch, partition, share, &request);
}

static void on_gated(struct leg *leg, const Pb__Response *response)
{
    struct send *send = (struct send *)leg->operation;
    Pb__Status status = response->status;
    if (status == PB__STATUS__OK && send->keys_at_gate && response->partition->n_items != send->batch.count)
        status = PB__STATUS__UNAVAILABLE;

    for (size_t i = 0; i < send->batch.count; i++) {
        const Pb__ItemResult *item =
            status == PB__STATUS__OK && send->keys_at_gate ? response->partition->items[i] : NULL;
        pb__item_result__init(&send->batch.results[i]);
        send->batch.results[i].status = item == NULL ? status : item->status;
        if (send->batch.results[i].status != PB__STATUS__OK) {
            send->routes[i] = ROUTE_NOWHERE;
        } else if (item != NULL && item->group_hash != send->group_hashes[i]) {
            send->routes[i] = ROUTE_PROBE;
            send->group_hashes[i] = item->group_hash;
        }
    }
    scatter(send, ROUTE_SEND, ask_send, on_sent);
}

/* If the gate has no answer, the probes go where they went before. */
static void on_gated_again(struct leg *leg, const Pb__Response *response)
{
    struct send *send = (struct send *)leg->operation;
    const bool answered =
        response->status == PB__STATUS__OK && response->partition->n_items == send->at_gate.count;
    for (size_t i = 0; answered && i < send->at_gate.count; i++) {
        const size_t item = send->at_gate.items[i];
        send->group_hashes[item] = response->partition->items[i]->group_hash;
        if (send->group_hashes[item] == placement_group_hash(send->messages[item].group)) {
            env_count(leg->queue->router->env, "dedup_id_freed");
            send->routes[item] = ROUTE_SEND;
        }
    }
    scatter(send, ROUTE_SEND, ask_send, on_sent);
}

/* Whether storing the item now could put it behind a later one of its group (P3). */
static bool is_overtaken(const struct send *send, size_t item)
{
    for (size_t later = item + 1; later < send->batch.count; later++) {
        if (send->routes[later] == ROUTE_SENT &&
            g_str_equal(send->messages[later].group, send->messages[item].group))
            return true;
    }
    return false;
}

static void ask_gate_again(void *context)
{
    struct send *send = context;
    Pb__DedupKey *keys[BATCH_MAX];
    size_t count = 0;
    for (size_t i = 0; i < send->batch.count; i++) {
        if (send->routes[i] == ROUTE_PROBE && !is_overtaken(send, i)) {
            send->at_gate.items[count] = (uint8_t)i;
            keys[count++] = key_of(send, i, placement_group_hash(send->messages[i].group));
        }
    }
    send->at_gate.count = count;
    if (count > 0)
        leg_start_gate(&send->batch.operation, PB__METERED_ACTION__METERED_SEND, keys, count, on_gated_again);
    else
        on_sent(&send->batch);
}

static void start(struct send *send)
{
    struct operation *operation = &send->batch.operation;
    const Pb__QueueSettings *settings = operation_settings(operation);
    send->batch.paid = operation_pays_at_gate(operation);
    send->keys_at_gate = settings->fifo && settings->partitions > 1 && !settings->dedup_per_group;

    Pb__DedupKey *keys[BATCH_MAX];
    size_t key_count = 0;
    for (size_t i = 0; i < send->batch.count; i++) {
        send->routes[i] = ROUTE_SEND;
        send->group_hashes[i] = placement_group_hash(send->messages[i].group);
        if (send->keys_at_gate)
            keys[key_count++] = key_of(send, i, send->group_hashes[i]);
    }
    if (send->batch.paid || send->keys_at_gate)
        leg_start_gate(operation, PB__METERED_ACTION__METERED_SEND, keys, key_count, on_gated);
    else
        scatter(send, ROUTE_SEND, ask_send, on_sent);
}

/* Several times faster than record_copy(). Takes the fields that senders fill in. */
static void copy_message(struct arena *arena, Pb__Message *copy, const Pb__Message *message)
{
    pb__message__init(copy);
    copy->uuid.len = message->uuid.len;
    copy->uuid.data = arena_copy(arena, message->uuid.data, message->uuid.len);
    copy->content.len = message->content.len;
    copy->content.data = arena_copy(arena, message->content.data, message->content.len);
    copy->checksum = message->checksum;
    copy->delay_s = message->delay_s;
    if (message->group != NULL)
        copy->group = arena_strdup(arena, message->group);
    if (message->dedup_id != NULL)
        copy->dedup_id = arena_strdup(arena, message->dedup_id);
}

static void stop(struct operation *operation)
{
    timer_stop(operation->router->env, &((struct send *)operation)->probe_timer);
}

void router_send(struct router *router, struct queue *queue, Pb__Message *const *messages, size_t count,
                 router_items_done *done, void *context)
{
    struct send *send = routed_batch_new(queue, sizeof *send, count, done, context);
    send->batch.operation.stop = stop;
    send->started_ms = router->env->now_ms;
    struct arena *arena = &send->batch.operation.arena;
    send->messages = arena_alloc(arena, count * sizeof *send->messages);
    for (size_t i = 0; i < count; i++)
        copy_message(arena, &send->messages[i], messages[i]);
    start(send);
}
