/* What a backup reads: a partition's messages, those in its outbox included. */
#include "common/base/order.h"
#include "storage-node/inspect/inspect.h"
#include "storage-node/inspect/inspection.h"

struct excerpt {
    struct inspection inspection;
    uint64_t bytes_left;
};

static const struct message *find_held(const struct lead *lead, uint64_t number)
{
    const struct message *message = index_find(&lead->partition->index, number);
    return message != NULL ? message : outbox_find(&lead->partition->outbox, number);
}

static Pb__Standing *standing_of(const struct lead *lead, const struct message *message, struct arena *arena)
{
    const struct instant now = lead_now(lead);
    Pb__Standing *standing = record_new(arena, &pb__standing__descriptor);
    standing->queued_ms = now.time_ms - message->enqueued_ms;
    standing->retained_s =
        (uint32_t)(MAX(now.wall_ms / 1000, message->retained_from_s) - message->retained_from_s);
    standing->delivered = claims_lease(&lead->schedule.claims, message)->delivery.term != 0;
    return standing;
}

static bool add_message(struct inspection *inspection, size_t position, Pb__Message *stored)
{
    struct excerpt *excerpt = (struct excerpt *)inspection;
    const struct lead *lead = inspection->lead;
    const struct message *message = find_held(lead, inspection->numbers[position]);
    Pb__ExportResult *page = inspection->answer->exported;
    page->departed = partition_departures(lead->partition);
    if (message == NULL)
        return true;
    Pb__Saved *saved = page->messages[page->n_messages++];
    if (stored == NULL)
        return false;
    const struct lease *lease = claims_lease(&lead->schedule.claims, message);
    stored->receive_count = lease->receive_count;
    stored->first_received_at_ms = lease->first_received_wall_ms;
    saved->message = record_copy(inspection->arena, stored);
    saved->standing = standing_of(lead, message, inspection->arena);
    excerpt->bytes_left -= MIN(excerpt->bytes_left, stored->content.len);
    if (excerpt->bytes_left == 0)
        page->next = message->number + 1;
    return excerpt->bytes_left > 0;
}

static int order_plain_numbers(const void *left, const void *right)
{
    return order_numbers(left, right, NULL);
}

/* Returns the number at which the next page starts. */
static uint64_t choose(struct inspection *inspection, const Pb__ExportRequest *request)
{
    const struct partition *partition = inspection->lead->partition;
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint64_t));
    for (const struct message *message = index_from(&partition->index, request->from);
         message != NULL && message->number < request->end && numbers->len <= PEEK_MAX;
         message = index_from(&partition->index, message->number + 1))
        g_array_append_val(numbers, message->number);
    outbox_list(&partition->outbox, request->from, request->end, numbers);
    g_array_sort(numbers, order_plain_numbers);
    for (; inspection->count < MIN(numbers->len, PEEK_MAX); inspection->count++)
        inspection->numbers[inspection->count] = g_array_index(numbers, uint64_t, inspection->count);
    return numbers->len > PEEK_MAX ? g_array_index(numbers, uint64_t, PEEK_MAX) : request->end;
}

void inspect_export(struct lead *lead, struct shard_call *call, const Pb__ExportRequest *request)
{
    struct arena *arena = shard_call_arena(call);
    struct excerpt *excerpt = ARENA_NEW(arena, struct excerpt, 1);
    Pb__PartitionResponse *answer = record_new(arena, &pb__partition_response__descriptor);
    *excerpt = (struct excerpt){
        .inspection = {.lead = lead, .call = call, .arena = arena, .answer = answer, .find = find_held},
        .bytes_left = EXPORT_BYTES};
    Pb__ExportResult *page = answer->exported = record_new(arena, &pb__export_result__descriptor);
    page->next = request->end;
    if (lead != NULL) {
        page->next = choose(&excerpt->inspection, request);
        page->departed = partition_departures(lead->partition);
    }
    page->messages = record_new_list(arena, &pb__saved__descriptor, excerpt->inspection.count);
    inspection_read(&excerpt->inspection, add_message);
}

void inspect_mark(const struct shard *shard, const struct partition *partition, struct shard_call *call)
{
    struct arena *arena = shard_call_arena(call);
    Pb__PartitionResponse *answer = record_new(arena, &pb__partition_response__descriptor);
    Pb__Mark *mark = answer->mark = record_new(arena, &pb__mark__descriptor);
    mark->end = (shard_applied_index(shard) + 1) * ENTRY_SLOTS;
    if (partition != NULL) {
        mark->messages = partition->index.count + outbox_count(&partition->outbox);
        mark->arrived = partition_arrivals(partition);
        mark->departed = partition_departures(partition);
    }
    if (partition != NULL && partition->inlets != NULL) {
        mark->sources = ARENA_NEW(arena, uint64_t, g_tree_nnodes(partition->inlets));
        TREE_EACH (inlet, partition->inlets)
            mark->sources[mark->n_sources++] = ((const struct address *)g_tree_node_key(inlet))->queue_id;
    }
    inspection_answer(&(struct inspection){.call = call, .answer = answer});
}
