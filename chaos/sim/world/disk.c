#include "chaos/sim/world/disk.h"

#include "common/base/arena.h"
#include "common/base/check.h"
#include "common/base/order.h"

#define ROOMY_BYTES (UINT64_C(1) << 40)

/* A write, and then for a put the row that it made. Its bytes follow it. */
struct row {
    enum {
        PUT,
        ERASE,
        ERASE_RANGE
    } kind;
    struct slice key;
    struct slice value; /* The end, of a range. */
    bool damaged;
    enum damage damage;
    size_t flipped_bit;
};

struct batch {
    GQueue writes;
    store_committed *done;
    void *context;
};

struct read {
    struct disk *disk;
    struct arena arena;
    struct slice first;
    struct slice end; /* Unused by a get. */
    size_t max_bytes;
    bool scan;
    struct store_rows result;
    store_read *done;
    void *context;
};

struct disk {
    struct store store; /* First, so that a store is its disk. */
    struct process *process;
    struct scheduler *scheduler;
    task_fn *tell_condemned;
    void *context;

    GTree *rows; /* The durable ones, by their key. */
    size_t damaged_rows;

    uint64_t commits;
    GQueue open_writes;
    GQueue batches;  /* Committed, and not synced. */
    guint syncing;   /* How many of them the sync under way covers. */
    GQueue reported; /* Synced, and on the way to the logic. */
    GQueue reads;
    struct alarm sync_alarm;
    struct alarm read_alarm;

    struct span latency_us;
    uint64_t sync_slowness_us;
    uint64_t read_slowness_us;
    bool stalled;
    bool full;
    bool condemned;
};

static int order_keys(const void *left_key, const void *right_key, G_GNUC_UNUSED void *unused)
{
    return key_order(*(const struct slice *)left_key, *(const struct slice *)right_key);
}

static void add_write(struct store *store, int kind, struct slice key, struct slice value)
{
    struct row *row = g_malloc(sizeof *row + key.size + value.size);
    uint8_t *bytes = (uint8_t *)(row + 1);
    *row = (struct row){.kind = kind, .key = {bytes, key.size}, .value = {bytes + key.size, value.size}};
    if (key.size > 0)
        memcpy(bytes, key.data, key.size);
    if (value.size > 0)
        memcpy(bytes + key.size, value.data, value.size);
    g_queue_push_tail(&((struct disk *)store)->open_writes, row);
}

static void put(struct store *store, struct slice key, struct slice value)
{
    add_write(store, PUT, key, value);
}

static void erase(struct store *store, struct slice key)
{
    add_write(store, ERASE, key, (struct slice){0});
}

static void erase_range(struct store *store, struct slice first, struct slice end)
{
    ASSERT(order_keys(&first, &end, NULL) <= 0); /* RocksDB fails the write otherwise. */
    add_write(store, ERASE_RANGE, first, end);
}

static struct row *row_before(GTreeNode *node, struct slice end)
{
    return node != NULL && order_keys(g_tree_node_key(node), &end, NULL) < 0 ? g_tree_node_value(node) : NULL;
}

static void remove_row(struct disk *disk, struct row *row)
{
    NOTIFY(disk->process->observers, stored, disk->process, row->value, -1);
    disk->damaged_rows -= row->damaged;
    g_tree_remove(disk->rows, &row->key);
}

static void make_durable(struct disk *disk, struct row *write)
{
    struct row *old;
    scheduler_witness(disk->scheduler, write->key.data, write->key.size + write->value.size);
    if (write->kind == ERASE_RANGE) {
        while ((old = row_before(g_tree_lower_bound(disk->rows, &write->key), write->value)) != NULL)
            remove_row(disk, old);
    } else if ((old = g_tree_lookup(disk->rows, &write->key)) != NULL) {
        remove_row(disk, old);
    }
    if (write->kind != PUT) {
        g_free(write);
        return;
    }
    g_tree_insert(disk->rows, &write->key, write);
    NOTIFY(disk->process->observers, stored, disk->process, write->value, +1);
}

static struct batch *sync_batch(struct disk *disk)
{
    struct batch *batch = g_queue_pop_head(&disk->batches);
    for (struct row *write; (write = g_queue_pop_head(&batch->writes)) != NULL;)
        make_durable(disk, write);
    return batch;
}

static void batch_free(void *data)
{
    struct batch *batch = data;
    g_queue_clear_full(&batch->writes, g_free);
    g_free(batch);
}

static void report_commit(void *context)
{
    struct disk *disk = context;
    g_autofree struct batch *batch = g_queue_pop_head(&disk->reported);
    if (!disk->condemned && batch->done != NULL)
        batch->done(batch->context);
}

static void start_work(struct disk *disk);

static void end_sync(void *context)
{
    struct disk *disk = context;
    TRACE(disk->scheduler, disk->process->name, "synced %u batches", disk->syncing);
    for (; disk->syncing > 0; disk->syncing--) {
        g_queue_push_tail(&disk->reported, sync_batch(disk));
        process_post(disk->process, report_commit, disk, NULL);
    }
    start_work(disk);
}

static void commit(struct store *store, store_committed *done, void *context)
{
    struct disk *disk = (struct disk *)store;
    struct batch *batch = g_new(struct batch, 1);
    *batch = (struct batch){disk->open_writes, done, context};
    disk->commits++;
    g_queue_init(&disk->open_writes);
    g_queue_push_tail(&disk->batches, batch);
    start_work(disk);
}

static struct slice slice_copy(struct arena *arena, struct slice slice)
{
    return (struct slice){arena_copy(arena, slice.data, slice.size), slice.size};
}

static void read_free(void *data)
{
    struct read *read = data;
    arena_clear(&read->arena);
    g_free(read);
}

/* False if the row cannot be read. */
static bool read_row(struct read *read, const struct row *row, GArray *found)
{
    if (row->damaged)
        scheduler_count(read->disk->scheduler, "disk_damage_was_read", 1);
    if (row->damaged && row->damage == DAMAGE_UNREADABLE) {
        read->result.damaged = true;
        return false;
    }
    const struct store_row copy = {slice_copy(&read->arena, row->key), slice_copy(&read->arena, row->value)};
    if (row->damaged)
        ((uint8_t *)copy.value.data)[row->flipped_bit / 8] ^= 1U << row->flipped_bit % 8;
    g_array_append_val(found, copy);
    return true;
}

static void scan_rows(struct read *read, GArray *found)
{
    size_t bytes = 0;
    GTreeNode *node = g_tree_lower_bound(read->disk->rows, &read->first);
    for (const struct row *row; (row = row_before(node, read->end)) != NULL; node = g_tree_node_next(node)) {
        read->result.more = found->len > 0 && bytes >= read->max_bytes;
        if (read->result.more || !read_row(read, row, found))
            return;
        bytes += row->key.size + row->value.size;
    }
}

static void report_read(void *context)
{
    const struct read *read = context;
    if (!read->disk->condemned)
        read->done(read->context, &read->result);
}

/* Reads end in any order. */
static void end_read(void *context)
{
    struct disk *disk = context;
    struct read *read =
        g_queue_pop_nth(&disk->reads, random_between(disk->scheduler, 0, disk->reads.length - 1));
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct store_row));
    const struct row *row = g_tree_lookup(disk->rows, &read->first);
    if (read->scan)
        scan_rows(read, found);
    else if (row != NULL)
        read_row(read, row, found);
    read->result.count = found->len;
    read->result.rows = arena_copy(&read->arena, found->data, found->len * sizeof(struct store_row));
    process_post(disk->process, report_read, read, read_free);
    start_work(disk);
}

static struct read *add_read(struct store *store, struct slice first, store_read *done, void *context)
{
    struct read *read = g_new(struct read, 1);
    *read = (struct read){.disk = (struct disk *)store, .done = done, .context = context};
    read->first = slice_copy(&read->arena, first);
    g_queue_push_tail(&read->disk->reads, read);
    start_work(read->disk);
    return read;
}

static void get(struct store *store, struct slice key, store_read *done, void *context)
{
    add_read(store, key, done, context);
}

static void scan(struct store *store, struct slice first, struct slice end, size_t max_bytes,
                 store_read *done, void *context)
{
    struct read *read = add_read(store, first, done, context);
    read->scan = true;
    read->end = slice_copy(&read->arena, end);
    read->max_bytes = max_bytes;
}

static void start_work(struct disk *disk)
{
    if (disk->stalled)
        return;
    if (disk->batches.length > 0 && !alarm_is_set(&disk->sync_alarm)) {
        disk->syncing = disk->batches.length;
        const uint64_t sync_us = random_in(disk->scheduler, disk->latency_us) + disk->sync_slowness_us;
        alarm_set(disk->scheduler, &disk->sync_alarm, disk->scheduler->now_us + sync_us, end_sync, disk);
    }
    if (disk->reads.length > 0 && !alarm_is_set(&disk->read_alarm)) {
        /* Waiting reads share the time, as they would on several threads. */
        const uint64_t share_us =
            (random_in(disk->scheduler, disk->latency_us) + disk->read_slowness_us) / disk->reads.length;
        alarm_set(disk->scheduler, &disk->read_alarm, disk->scheduler->now_us + share_us, end_read, disk);
    }
}

static void stop_work(struct disk *disk)
{
    alarm_cancel(disk->scheduler, &disk->sync_alarm);
    alarm_cancel(disk->scheduler, &disk->read_alarm);
}

static uint64_t free_bytes(struct store *store)
{
    return ((struct disk *)store)->full ? 0 : ROOMY_BYTES;
}

static void condemn(struct store *store, const char *reason)
{
    struct disk *disk = (struct disk *)store;
    TRACE(disk->scheduler, disk->process->name, "condemns its store: %s", reason);
    if (!disk->condemned)
        disk->tell_condemned(disk->context);
    disk->condemned = true;
}

struct disk *disk_new(struct process *process, struct span latency_us, task_fn *condemned, void *context)
{
    struct disk *disk = g_new(struct disk, 1);
    *disk = (struct disk){
        .store = {.put = put,
                  .erase = erase,
                  .erase_range = erase_range,
                  .commit = commit,
                  .get = get,
                  .scan = scan,
                  .free_bytes = free_bytes,
                  .condemn = condemn},
        .process = process,
        .scheduler = process->scheduler,
        .tell_condemned = condemned,
        .context = context,
        .rows = g_tree_new_full(order_keys, NULL, NULL, g_free),
        .latency_us = latency_us,
    };
    return disk;
}

void disk_free(struct disk *disk)
{
    g_tree_destroy(disk->rows);
    g_free(disk);
}

struct store *disk_mount(struct disk *disk)
{
    return &disk->store;
}

void disk_unmount(struct disk *disk, unsigned survival_percent)
{
    stop_work(disk);
    while (disk->batches.length > 0 && random_percent(disk->scheduler, survival_percent)) {
        batch_free(sync_batch(disk));
        scheduler_count(disk->scheduler, "disk_unsynced_batch_survived", 1);
    }
    if (disk->batches.length > 0)
        scheduler_count(disk->scheduler, "disk_unsynced_batch_lost", disk->batches.length);
    g_queue_clear_full(&disk->batches, batch_free);
    g_queue_clear_full(&disk->reported, batch_free);
    g_queue_clear_full(&disk->open_writes, g_free);
    g_queue_clear_full(&disk->reads, read_free);
    if (disk->condemned)
        disk_wipe(disk);
}

void disk_wipe(struct disk *disk)
{
    g_tree_remove_all(disk->rows);
    disk->damaged_rows = 0;
    disk->condemned = false;
}

void disk_set_slowness(struct disk *disk, uint64_t sync_us, uint64_t read_us)
{
    disk->sync_slowness_us = sync_us;
    disk->read_slowness_us = read_us;
}

void disk_set_stalled(struct disk *disk, bool stalled)
{
    disk->stalled = stalled;
    if (stalled)
        stop_work(disk);
    start_work(disk);
}

void disk_set_full(struct disk *disk, bool full)
{
    disk->full = full;
}

static GPtrArray *select_rows(const struct disk *disk, row_filter *filter, void *context)
{
    GPtrArray *selected = g_ptr_array_new();
    TREE_EACH (node, disk->rows) {
        struct row *row = g_tree_node_value(node);
        if (row->value.size > 0 && (filter == NULL || filter(context, row->value)))
            g_ptr_array_add(selected, row);
    }
    return selected;
}

bool disk_damage(struct disk *disk, enum damage damage, row_filter *filter, void *context)
{
    g_autoptr(GPtrArray) rows = select_rows(disk, filter, context);
    if (rows->len == 0)
        return false;
    struct row *row = rows->pdata[random_between(disk->scheduler, 0, rows->len - 1)];
    disk->damaged_rows += !row->damaged;
    row->damaged = true;
    row->damage = damage;
    row->flipped_bit = random_between(disk->scheduler, 0, row->value.size * 8 - 1);
    return true;
}

bool disk_is_damaged(const struct disk *disk)
{
    return disk->damaged_rows > 0;
}

size_t disk_count_rows(const struct disk *disk, row_filter *filter, void *context)
{
    g_autoptr(GPtrArray) rows = select_rows(disk, filter, context);
    return rows->len;
}

uint64_t disk_commits(const struct disk *disk)
{
    return disk->commits;
}
