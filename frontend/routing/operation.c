#include "frontend/routing/operation.h"

#include <string.h>

#include "common/logic/placement.h"
#include "frontend/routing/cache.h"
#include "frontend/routing/hints.h"

void *operation_new(struct queue *queue, size_t size)
{
    struct arena arena = {0};
    struct operation *operation = arena_alloc0(&arena, size);
    operation->router = queue->router;
    operation->queue = queue_ref(queue);
    operation->arena = arena;
    operation->link.data = operation;
    operation->references = 1;
    g_queue_push_tail_link(&queue->router->operations, &operation->link);
    return operation;
}

static void operation_free(struct operation *operation)
{
    g_queue_unlink(&operation->router->operations, &operation->link);
    queue_unref(operation->queue);
    struct arena arena = operation->arena;
    arena_clear(&arena);
}

static void release(struct operation *operation)
{
    if (--operation->references == 0)
        operation_free(operation);
}

void operation_end(struct operation *operation)
{
    release(operation);
}

static void leg_free(struct leg *leg)
{
    leg->queue->router->sends_out -= leg->kind == PB__PARTITION_REQUEST__KIND_SEND;
    queue_unref(leg->queue);
    g_free(leg);
}

void operation_destroy(struct operation *operation)
{
    if (operation->stop != NULL)
        operation->stop(operation);
    for (GList *link; (link = g_queue_pop_head_link(&operation->legs)) != NULL;)
        leg_free(link->data);
    operation_free(operation);
}

const Pb__QueueSettings *operation_settings(const struct operation *operation)
{
    return operation->queue->record->settings;
}

bool operation_pays_at_gate(const struct operation *operation)
{
    const Pb__QueueSettings *settings = operation_settings(operation);
    return settings->fifo && settings->partitions > 1 && !settings->throttle_per_group;
}

/* The call has been authorised, checked, given its defaults and sealed under the old record. */
static bool treats_calls_alike(const Pb__Queue *old, const Pb__Queue *new)
{
    return old->settings->fifo == new->settings->fifo &&
           old->managed_sse == new->managed_sse &&strcmp(old->kms_key_id, new->kms_key_id) == 0 &&
           strcmp(old->policy, new->policy) == 0 && old->settings->delay_s == new->settings->delay_s &&
           old->content_dedup == new->content_dedup && old->max_message_bytes == new->max_message_bytes &&
           old->visibility_s == new->visibility_s && old->wait_s == new->wait_s;
}

static void on_found(void *context, Pb__Status status, struct queue *queue)
{
    struct operation *operation = context;
    if (status == PB__STATUS__OK && queue->id == operation->queue->id)
        status = PB__STATUS__NO_SUCH_QUEUE;
    if (status == PB__STATUS__OK && !treats_calls_alike(operation->queue->record, queue->record))
        status = PB__STATUS__UNAVAILABLE;
    if (status == PB__STATUS__OK) {
        env_count(operation->router->env, "call_moved_to_new_queue");
        queue_unref(operation->queue);
        operation->queue = queue_ref(queue);
        operation->passed_gate = false;
    }
    operation->moved(operation, status);
    release(operation);
}

void operation_move(struct operation *operation, operation_step *moved)
{
    if (operation->moved != NULL) {
        moved(operation, PB__STATUS__NO_SUCH_QUEUE);
        return;
    }
    operation->moved = moved;
    operation->references++;
    router_find_queue(operation->router, operation_settings(operation)->name, on_found, operation);
}

static void on_reply(void *context, const Pb__Response *received)
{
    struct leg *leg = context;
    struct operation *operation = leg->operation;
    struct queue *queue = leg->queue;
    Pb__Response response = *received;
    if (response.status == PB__STATUS__OK && response.partition == NULL)
        response.status = PB__STATUS__UNAVAILABLE;

    if (response.status == PB__STATUS__NO_SUCH_QUEUE)
        cache_note_deleted(operation->router->cache, queue);
    else if (response.partition != NULL &&
             response.partition->settings_version > queue->record->settings->version)
        cache_note_outdated(operation->router->cache, queue);
    hints_note_reply(queue, leg->partition, leg->epoch, leg->kind, &response);

    g_queue_unlink(&operation->legs, &leg->link);
    leg->done(leg, &response);
    leg_free(leg);
    release(operation);
}

void *leg_start(struct operation *operation, uint32_t partition, Pb__PartitionRequest *request, size_t size,
                leg_done *done)
{
    struct router *router = operation->router;
    const uint32_t shard =
        placement_shard(operation->queue->id, partition, shard_client_shards(router->client));
    request->settings = operation->queue->record->settings;
    request->partition = partition;

    struct leg *leg = g_malloc0(size);
    *leg = (struct leg){
        .operation = operation,
        .queue = queue_ref(operation->queue),
        .partition = partition,
        .shard = shard,
        .epoch = router->epochs[shard],
        .kind = request->kind_case,
        .done = done,
        .call = shard_client_partition(router->client, request, on_reply, leg),
        .link.data = leg,
    };
    g_queue_push_tail_link(&operation->legs, &leg->link);
    operation->references++;
    router->sends_out += leg->kind == PB__PARTITION_REQUEST__KIND_SEND;
    return leg;
}

void leg_start_gate(struct operation *operation, Pb__MeteredAction action, Pb__DedupKey **keys, size_t count,
                    leg_done *done)
{
    Pb__GateRequest gate = PB__GATE_REQUEST__INIT;
    gate.action = action;
    gate.keys = keys;
    gate.n_keys = count;
    Pb__PartitionRequest request = PB__PARTITION_REQUEST__INIT;
    request.kind_case = PB__PARTITION_REQUEST__KIND_GATE;
    request.gate = &gate;
    request.paid = operation->passed_gate || !operation_pays_at_gate(operation);
    operation->passed_gate = true;
    leg_start(operation, 0, &request, sizeof(struct leg), done);
}

void leg_cancel(struct leg *leg)
{
    struct operation *operation = leg->operation;
    shard_client_cancel(leg->call);
    g_queue_unlink(&operation->legs, &leg->link);
    leg_free(leg);
    release(operation);
}
