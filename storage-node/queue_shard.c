#include "storage-node/queue_shard.h"

#include "common/base/order.h"
#include "storage-node/inspect/inspect.h"
#include "storage-node/leader/dispatch.h"
#include "storage-node/partition/apply.h"
#include "storage-node/partition/tombstones.h"

struct resident {
    struct partition *partition;
    struct lead *lead; /* Only while the shard leads, and made when first needed. */
    size_t bytes;      /* Its part of the node's index_bytes. */
    bool dirty;
    bool exhumed; /* Made from a tombstone, for a late request or entry. */
};

struct queue_shard {
    struct shard *shard;
    GTree *residents; /* By address. */
    GPtrArray *dirty;
    GPtrArray *dropped; /* The residents that are to become tombstones. */
    struct tombstones *tombstones;
    struct bodies bodies;
};

static void resident_free(void *pointer)
{
    struct resident *resident = pointer;
    partition_free(resident->partition);
    g_free(resident);
}

static struct resident *resident_at(struct queue_shard *queues, struct address address)
{
    struct resident *resident = g_tree_lookup(queues->residents, &address);
    if (resident != NULL)
        return resident;
    resident = g_new0(struct resident, 1);
    resident->partition = partition_new(address, shard_replica(queues->shard));
    resident->exhumed = tombstones_take(queues->tombstones, resident->partition);
    if (resident->exhumed) {
        env_count(shard_context(queues->shard)->env, "tombstone_met");
        g_ptr_array_add(queues->dropped, resident);
    }
    g_tree_insert(queues->residents, &resident->partition->address, resident);
    return resident;
}

static struct lead *lead_at(struct queue_shard *queues, struct address address)
{
    struct resident *resident = resident_at(queues, address);
    if (resident->lead == NULL)
        resident->lead = lead_new(queues->shard, &queues->bodies, resident->partition);
    return resident->lead;
}

static struct address address_of(const struct shard_call *call)
{
    return (struct address){shard_call_head(call)->queue_id, shard_call_head(call)->partition};
}

static struct lead *lead_of_call(struct queue_shard *queues, const struct shard_call *call)
{
    return lead_at(queues, address_of(call));
}

/* NULL if the partition was never used. */
static struct resident *resident_of_call(struct queue_shard *queues, const struct shard_call *call)
{
    const struct address address = address_of(call);
    return tombstones_has(queues->tombstones, address) ? resident_at(queues, address)
                                                       : g_tree_lookup(queues->residents, &address);
}

static void account(struct queue_shard *queues, struct resident *resident, size_t bytes)
{
    shard_context(queues->shard)->index_bytes += bytes - resident->bytes;
    resident->bytes = bytes;
}

/* Follows any change of its partition. */
static void take_stock(struct queue_shard *queues, struct resident *resident, bool was_dropped)
{
    account(queues, resident, partition_bytes(resident->partition));
    if (resident->partition->dropped && !was_dropped)
        g_ptr_array_add(queues->dropped, resident);
}

/* Needs all rows to be current. A lead stays while a call may be waiting in it. */
static void bury_spent(struct queue_shard *queues)
{
    for (unsigned i = queues->dropped->len; i-- > 0;) {
        struct resident *resident = queues->dropped->pdata[i];
        const struct partition *partition = resident->partition;
        if (!partition_is_spent(partition) || shard_has_call(queues->shard, partition->address.queue_id))
            continue;
        g_ptr_array_remove_index_fast(queues->dropped, i);
        g_clear_pointer(&resident->lead, lead_free);
        account(queues, resident, 0);
        tombstones_add(queues->tombstones, partition);
        g_tree_remove(queues->residents, &partition->address);
    }
}

static void *create(struct shard *shard)
{
    struct queue_shard *queues = g_new0(struct queue_shard, 1);
    queues->shard = shard;
    queues->residents = g_tree_new_full(address_order, NULL, NULL, resident_free);
    queues->dirty = g_ptr_array_new();
    queues->dropped = g_ptr_array_new();
    queues->tombstones = tombstones_new();
    queues->bodies.replica = shard_replica(shard);
    return queues;
}

static void destroy(void *state)
{
    struct queue_shard *queues = state;
    TREE_EACH (node, queues->residents)
        account(queues, g_tree_node_value(node), 0);
    bodies_fini(&queues->bodies);
    g_tree_destroy(queues->residents);
    g_ptr_array_unref(queues->dirty);
    g_ptr_array_unref(queues->dropped);
    tombstones_free(queues->tombstones);
    g_free(queues);
}

static bool restore(void *state, struct slice key, struct slice value)
{
    struct queue_shard *queues = state;
    struct address address;
    if (!partition_row_address(key, &address))
        return false;
    if (g_tree_lookup(queues->residents, &address) == NULL)
        bury_spent(queues); /* Rows come in order, so the earlier partitions are whole. */
    struct resident *resident = resident_at(queues, address);
    const bool was_dropped = resident->partition->dropped;
    const bool restored = partition_restore(resident->partition, key, value);
    take_stock(queues, resident, was_dropped);
    return restored;
}

static void checkpoint(void *state, struct rows *rows)
{
    struct queue_shard *queues = state;
    if (rows->whole) {
        TREE_EACH (node, queues->residents)
            partition_checkpoint(((struct resident *)g_tree_node_value(node))->partition, rows);
        tombstones_write(queues->tombstones, rows);
        return;
    }
    for (unsigned i = 0; i < queues->dirty->len; i++) {
        struct resident *resident = queues->dirty->pdata[i];
        partition_checkpoint(resident->partition, rows);
        resident->dirty = false;
    }
    g_ptr_array_set_size(queues->dirty, 0);
    bury_spent(queues);
}

static void apply(void *state, const Pb__Command *command, uint64_t index, uint64_t term,
                  Pb__Response *outcome, struct arena *arena)
{
    struct queue_shard *queues = state;
    struct resident *resident =
        resident_at(queues, (struct address){command->partition->queue_id, command->partition->partition});
    const bool was_dropped = resident->partition->dropped;
    const bool rebuild =
        partition_apply(resident->partition, command, (struct delivery_id){term, index}, outcome, arena);
    take_stock(queues, resident, was_dropped);
    if (!resident->dirty)
        g_ptr_array_add(queues->dirty, resident);
    resident->dirty = true;
    if (resident->lead != NULL && !resident->exhumed) /* Else the entry may be an earlier lead's. */
        lead_applied(resident->lead, command->partition, index, rebuild);
}

/* A partition that holds anything has timers to keep, whether or not a client asks for it. */
static void start_leading(void *state)
{
    struct queue_shard *queues = state;
    TREE_EACH (node, queues->residents) {
        const struct resident *resident = g_tree_node_value(node);
        if (resident->bytes > 0)
            lead_at(queues, resident->partition->address);
    }
}

static void stop_leading(void *state)
{
    struct queue_shard *queues = state;
    bodies_cancel(&queues->bodies);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    TREE_EACH (node, queues->residents) {
        struct resident *resident = g_tree_node_value(node);
        g_clear_pointer(&resident->lead, lead_free);
        if (resident->partition->settings == NULL && !resident->partition->dropped)
            g_ptr_array_add(unused, &resident->partition->address);
    }
    for (unsigned i = 0; i < unused->len; i++)
        g_tree_remove(queues->residents, unused->pdata[i]);
}

static void serve(void *state, struct shard_call *call, const Pb__Request *request)
{
    struct queue_shard *queues = state;
    const Pb__PartitionRequest *asked = request->partition;
    if (!request_well_formed(asked)) {
        shard_refuse(call, PB__STATUS__MALFORMED);
    } else if (is_inspection(asked)) {
        const struct resident *resident = resident_of_call(queues, call);
        inspect(queues->shard, resident == NULL ? NULL : resident->lead, call, asked);
    } else if (asked->kind_case == PB__PARTITION_REQUEST__KIND_MARK) {
        shard_log(queues->shard, call, &(Pb__Command)PB__COMMAND__INIT, RELEASE_COMMITTED, NULL);
    } else if (asked->kind_case == PB__PARTITION_REQUEST__KIND_EXPORT_MESSAGES) {
        inspect_export(resident_of_call(queues, call) == NULL ? NULL : lead_of_call(queues, call), call,
                       asked->export_messages);
    } else {
        lead_serve(lead_of_call(queues, call), call, asked);
    }
}

static void finish(void *state, struct shard_call *call, Pb__Response *outcome)
{
    struct queue_shard *queues = state;
    if (shard_call_head(call)->kind == PB__PARTITION_REQUEST__KIND_MARK &&
        outcome->status == PB__STATUS__OK) {
        const struct resident *resident = resident_of_call(queues, call);
        inspect_mark(queues->shard, resident == NULL ? NULL : resident->partition, call);
    } else {
        lead_finish(lead_of_call(queues, call), call, outcome);
    }
}

const struct shard_logic queue_shard_logic = {
    .create = create,
    .destroy = destroy,
    .restore = restore,
    .checkpoint = checkpoint,
    .apply = apply,
    .start_leading = start_leading,
    .stop_leading = stop_leading,
    .serve = serve,
    .finish = finish,
};
