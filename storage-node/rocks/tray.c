#include "storage-node/rocks/tray.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/base/order.h"
#include "storage-node/rocks/changes.h"

enum {
    BATCH_BYTES = 1 << 20 /* A write this large takes in no more commits. */
};

/* The locks are not GLib's, which ThreadSanitizer cannot see. */
struct tray {
    struct database *database;
    uint64_t salt;
    atomic_uint_least64_t bytes;
    atomic_uint_least64_t last_filed;
    atomic_uint_least64_t erased_ranges;
    atomic_uint_least64_t erased_bytes;

    pthread_mutex_t arriving; /* So that adding does not wait for filing. */
    GQueue arrivals;

    pthread_mutex_t filing; /* Guards the rest. */
    GQueue commits;
    uint64_t commit_bytes;
    GTree *ranges; /* The changes in `commits` that erase one. */
    rocksdb_writebatch_t *batch;
    GError *failure;
};

/* Of those that start together, the longest comes last, and then a put. Equal ones differ in where
 * their bytes lie. */
static int order_ranges(const void *left_change, const void *right_change, G_GNUC_UNUSED void *unused)
{
    const struct change *left = left_change;
    const struct change *right = right_change;
    int order = key_order(left->key, right->key);
    if (order == 0)
        order = order_of(left->kind == CHANGE_PUT, right->kind == CHANGE_PUT);
    if (order == 0)
        order = key_order(left->operand, right->operand);
    return order != 0 ? order : order_of((uintptr_t)left->key.data, (uintptr_t)right->key.data);
}

struct tray *tray_new(struct database *database, struct journal_mark filed)
{
    struct tray *tray = g_new(struct tray, 1);
    *tray = (struct tray){.database = database,
                          .salt = filed.salt,
                          .last_filed = filed.number,
                          .arriving = PTHREAD_MUTEX_INITIALIZER,
                          .filing = PTHREAD_MUTEX_INITIALIZER};
    tray->ranges = g_tree_new_full(order_ranges, NULL, g_free, NULL);
    tray->batch = rocksdb_writebatch_create();
    return tray;
}

void tray_free(struct tray *tray)
{
    g_queue_clear_full(&tray->arrivals, (GDestroyNotify)g_bytes_unref);
    g_queue_clear_full(&tray->commits, (GDestroyNotify)g_bytes_unref);
    g_tree_destroy(tray->ranges);
    rocksdb_writebatch_destroy(tray->batch);
    g_clear_error(&tray->failure);
    g_free(tray);
}

void tray_add(struct tray *tray, GBytes *changes)
{
    pthread_mutex_lock(&tray->arriving);
    tray->bytes += journal_room(changes);
    g_queue_push_tail(&tray->arrivals, changes);
    pthread_mutex_unlock(&tray->arriving);
}

static void take_arrivals(struct tray *tray)
{
    pthread_mutex_lock(&tray->arriving);
    GQueue arrivals = tray->arrivals;
    g_queue_init(&tray->arrivals);
    pthread_mutex_unlock(&tray->arriving);

    for (GBytes *changes; (changes = g_queue_pop_head(&arrivals)) != NULL;) {
        g_queue_push_tail(&tray->commits, changes);
        tray->commit_bytes += journal_room(changes);
        struct change change;
        for (size_t offset = 0; changes_next(changes, &offset, &change);) {
            if (change.kind == CHANGE_ERASE_RANGE)
                g_tree_insert(tray->ranges, g_memdup2(&change, sizeof change), NULL);
        }
    }
}

/* Looks only at the range that starts last, and so may miss one that overlaps it. That costs a write. */
static bool is_erased_later(const struct tray *tray, const struct change *put)
{
    GTreeNode *node = tree_floor(tray->ranges, put);
    const struct change *range = node == NULL ? NULL : g_tree_node_key(node);
    return range != NULL && key_order(put->key, range->operand) < 0;
}

static void file_change(struct tray *tray, const struct change *change)
{
    const struct slice key = change->key;
    const struct slice operand = change->operand;
    switch (change->kind) {
    case CHANGE_PUT:
        if (!is_erased_later(tray, change))
            rocksdb_writebatch_put(tray->batch, key.data, key.size, operand.data, operand.size);
        break;
    case CHANGE_ERASE:
        rocksdb_writebatch_delete(tray->batch, key.data, key.size);
        break;
    case CHANGE_ERASE_RANGE:
        g_tree_remove(tray->ranges, change);
        rocksdb_writebatch_delete_range(tray->batch, key.data, key.size, operand.data, operand.size);
        tray->erased_ranges++;
        tray->erased_bytes += database_range_bytes(tray->database, key, operand);
        break;
    }
}

static void file_batch(struct tray *tray, uint64_t keep_bytes)
{
    struct bookmark bookmark = {.filed = {tray->salt, tray->last_filed},
                                .relied_on = tray->last_filed + tray->commits.length};
    uint64_t bytes = 0;
    for (; bytes < BATCH_BYTES && tray->commit_bytes - bytes > keep_bytes; bookmark.filed.number++) {
        g_autoptr(GBytes) changes = g_queue_pop_head(&tray->commits);
        struct change change;
        for (size_t offset = 0; changes_next(changes, &offset, &change);)
            file_change(tray, &change);
        bytes += journal_room(changes);
    }
    if (database_write(tray->database, tray->batch, &bookmark, &tray->failure))
        tray->last_filed = bookmark.filed.number;
    tray->commit_bytes -= bytes;
    tray->bytes -= bytes;
}

bool tray_file(struct tray *tray, uint64_t keep_bytes, GError **error)
{
    pthread_mutex_lock(&tray->filing);
    take_arrivals(tray);
    while (tray->failure == NULL && tray->commit_bytes > keep_bytes)
        file_batch(tray, keep_bytes);
    const bool filed = tray->failure == NULL;
    if (!filed)
        g_propagate_error(error, g_error_copy(tray->failure));
    pthread_mutex_unlock(&tray->filing);
    return filed;
}

uint64_t tray_bytes(const struct tray *tray)
{
    return tray->bytes;
}

uint64_t tray_last_filed(const struct tray *tray)
{
    return tray->last_filed;
}

struct erasures tray_take_erasures(struct tray *tray)
{
    return (struct erasures){.ranges = atomic_exchange(&tray->erased_ranges, 0),
                             .table_bytes = atomic_exchange(&tray->erased_bytes, 0)};
}
