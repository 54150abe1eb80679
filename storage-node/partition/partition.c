#include "storage-node/partition/partition.h"

#include "common/base/order.h"

/* A key is PARTITION_ROWS, the queue id, the partition, one of these, and the part's own key. */
enum row_kind {
    ROW_HEAD, /* First, because the outbox's records need its routes. */
    ROW_PAGE,
    ROW_ORIGINALS,
    ROW_ATTEMPTS,
    ROW_OUTBOX,
};

enum {
    PARTITION_ROWS = 1,
    KIND_OFFSET = 1 + 2 * sizeof(uint64_t),
    OUTBOUND_BYTES = 200,
};

struct inlet {
    struct address source;
    uint64_t next;
};

struct partition *partition_new(struct address address, struct replica *replica)
{
    struct partition *partition = g_new0(struct partition, 1);
    partition->address = address;
    partition->replica = replica;
    return partition;
}

void partition_free(struct partition *partition)
{
    record_free(partition->settings);
    index_fini(&partition->index);
    recall_fini(&partition->originals);
    recall_fini(&partition->attempts);
    outbox_fini(&partition->outbox);
    g_clear_pointer(&partition->inlets, g_tree_destroy);
    g_free(partition);
}

size_t partition_bytes(const struct partition *partition)
{
    return index_bytes(&partition->index) + partition->originals.bytes + partition->attempts.bytes +
           outbox_count(&partition->outbox) * OUTBOUND_BYTES;
}

bool partition_is_spent(const struct partition *partition)
{
    return partition->dropped && outbox_count(&partition->outbox) == 0;
}

static void unpin_unless_outbound(struct partition *partition, uint64_t entry)
{
    if (outbox_count(&partition->outbox) > 0)
        for (uint64_t slot = 0; slot < ENTRY_SLOTS; slot++)
            if (outbox_find(&partition->outbox, entry * ENTRY_SLOTS + slot) != NULL)
                return;
    replica_unpin(partition->replica, entry);
}

void partition_release(struct partition *partition, uint64_t number)
{
    const uint64_t entry = message_entry(number);
    const struct message *sibling = index_from(&partition->index, entry * ENTRY_SLOTS);
    if (sibling == NULL || message_entry(sibling->number) != entry)
        unpin_unless_outbound(partition, entry);
}

void partition_empty(struct partition *partition)
{
    uint64_t entry = 0;
    INDEX_EACH_PAGE (page, &partition->index) {
        for (uint32_t i = 0; i < page->count; i++) {
            if (message_entry(page->messages[i].number) != entry) {
                entry = message_entry(page->messages[i].number);
                unpin_unless_outbound(partition, entry);
            }
        }
    }
    index_clear(&partition->index);
    recall_clear(&partition->originals);
}

uint64_t *partition_inlet(struct partition *partition, struct address source)
{
    if (partition->inlets == NULL)
        partition->inlets = g_tree_new_full(address_order, NULL, NULL, g_free);
    struct inlet *inlet = g_tree_lookup(partition->inlets, &source);
    if (inlet == NULL) {
        inlet = g_new0(struct inlet, 1);
        inlet->source = source;
        g_tree_insert(partition->inlets, &inlet->source, inlet);
    }
    return &inlet->next;
}

uint64_t partition_arrivals(const struct partition *partition)
{
    uint64_t arrivals = 0;
    if (partition->inlets != NULL) {
        TREE_EACH (node, partition->inlets)
            arrivals += ((const struct inlet *)g_tree_node_value(node))->next;
    }
    return arrivals;
}

uint64_t partition_departures(const struct partition *partition)
{
    return partition->unrouted_departures + outbox_shipped(&partition->outbox);
}

struct task_id task_id_of(ProtobufCBinaryData bytes)
{
    struct task_id id = {0};
    if (bytes.len > 0)
        memcpy(id.bytes, bytes.data, MIN(bytes.len, sizeof id.bytes));
    return id;
}

bool redrive_count_switch(struct redrive_count *count, struct task_id task)
{
    if (memcmp(&task, &count->task, sizeof task) == 0)
        return true;
    if (memcmp(&task, &count->previous_task, sizeof task) == 0)
        return false;
    *count = (struct redrive_count){.task = task, .previous_task = count->task};
    return true;
}

static const struct row_key *prefix(struct row_key *key, const struct partition *partition,
                                    enum row_kind kind)
{
    key->size = 0;
    row_key_add_byte(key, PARTITION_ROWS);
    row_key_add_number(key, partition->address.queue_id);
    row_key_add_number(key, partition->address.partition);
    row_key_add_byte(key, kind);
    return key;
}

static void save_head(struct partition *partition, Pb__PartitionRow *row, struct arena *arena)
{
    struct redrive_count *redrive = &partition->redrive;
    row->dropped = partition->dropped;
    if (partition_is_spent(partition)) {
        row->unrouted_departures = partition_departures(partition);
        return;
    }
    row->settings = partition->settings;
    row->purged_below = partition->purged_below;
    row->task_id = (ProtobufCBinaryData){sizeof redrive->task, redrive->task.bytes};
    row->previous_task_id = (ProtobufCBinaryData){sizeof redrive->task, redrive->previous_task.bytes};
    row->task_moved = redrive->moved;
    outbox_save_routes(&partition->outbox, row, arena);
    if (partition->inlets == NULL)
        return;
    row->inlets = record_new_list(arena, &pb__inlet_row__descriptor, g_tree_nnodes(partition->inlets));
    TREE_EACH (node, partition->inlets) {
        const struct inlet *inlet = g_tree_node_value(node);
        Pb__InletRow *saved = row->inlets[row->n_inlets++];
        saved->queue_id = inlet->source.queue_id;
        saved->partition = inlet->source.partition;
        saved->next = inlet->next;
    }
}

void partition_checkpoint(struct partition *partition, struct rows *rows)
{
    if (partition->settings == NULL && !partition->dropped)
        return;
    struct row_key key;
    struct arena arena = {0};
    Pb__PartitionRow head = PB__PARTITION_ROW__INIT;
    save_head(partition, &head, &arena);
    rows_put(rows, prefix(&key, partition, ROW_HEAD), &head);
    arena_clear(&arena);
    index_checkpoint(&partition->index, rows, prefix(&key, partition, ROW_PAGE));
    recall_checkpoint(&partition->originals, rows, prefix(&key, partition, ROW_ORIGINALS));
    recall_checkpoint(&partition->attempts, rows, prefix(&key, partition, ROW_ATTEMPTS));
    outbox_checkpoint(&partition->outbox, rows, prefix(&key, partition, ROW_OUTBOX));
}

bool partition_row_address(struct slice key, struct address *address)
{
    if (key.size <= KIND_OFFSET || *(const uint8_t *)key.data != PARTITION_ROWS)
        return false;
    *address = (struct address){row_key_number(key, 1), (uint32_t)row_key_number(key, 1 + sizeof(uint64_t))};
    return true;
}

static bool restore_head(struct partition *partition, G_GNUC_UNUSED struct slice key, const void *record)
{
    const Pb__PartitionRow *row = record;
    partition->settings = row->settings == NULL ? NULL : record_dup(row->settings);
    partition->dropped = row->dropped;
    partition->unrouted_departures = row->unrouted_departures;
    partition->purged_below = row->purged_below;
    partition->redrive =
        (struct redrive_count){task_id_of(row->task_id), row->task_moved, task_id_of(row->previous_task_id)};
    for (size_t i = 0; i < row->n_inlets; i++)
        *partition_inlet(partition, (struct address){row->inlets[i]->queue_id, row->inlets[i]->partition}) =
            row->inlets[i]->next;
    return outbox_restore_routes(&partition->outbox, row);
}

static bool restore_page(struct partition *partition, struct slice key, const void *record)
{
    const struct page *page = index_restore(&partition->index, row_key_number(key, 0), record);
    for (uint32_t i = 0; page != NULL && i < page->count; i++)
        if (i == 0 || message_entry(page->messages[i].number) != message_entry(page->messages[i - 1].number))
            replica_pin(partition->replica, message_entry(page->messages[i].number));
    return page != NULL;
}

static bool restore_originals(struct partition *partition, struct slice key, const void *record)
{
    return recall_restore(&partition->originals, row_key_number(key, 0), record);
}

static bool restore_attempts(struct partition *partition, struct slice key, const void *record)
{
    return recall_restore(&partition->attempts, row_key_number(key, 0), record);
}

static bool restore_outbound(struct partition *partition, struct slice key, const void *record)
{
    const struct message *message = outbox_restore(&partition->outbox, key, record);
    if (message != NULL)
        replica_pin(partition->replica, message_entry(message->number));
    return message != NULL;
}

bool partition_restore(struct partition *partition, struct slice key, struct slice value)
{
    static const struct {
        const ProtobufCMessageDescriptor *type;
        size_t key_numbers;
        bool (*restore)(struct partition *partition, struct slice key, const void *record);
    } kinds[] = {
        [ROW_HEAD] = {&pb__partition_row__descriptor, 0, restore_head},
        [ROW_PAGE] = {&pb__page_row__descriptor, 1, restore_page},
        [ROW_ORIGINALS] = {&pb__recall_row__descriptor, 1, restore_originals},
        [ROW_ATTEMPTS] = {&pb__recall_row__descriptor, 1, restore_attempts},
        [ROW_OUTBOX] = {&pb__outbox_row__descriptor, 3, restore_outbound},
    };
    const uint8_t *kind = (const uint8_t *)key.data + KIND_OFFSET;
    const struct slice rest = {kind + 1, key.size - KIND_OFFSET - 1};
    if (*kind >= G_N_ELEMENTS(kinds) || rest.size != kinds[*kind].key_numbers * sizeof(uint64_t))
        return false;
    struct arena arena = {0};
    const void *record = record_unpack(&arena, kinds[*kind].type, value.data, value.size);
    const bool restored = record != NULL && kinds[*kind].restore(partition, rest, record);
    arena_clear(&arena);
    return restored;
}
