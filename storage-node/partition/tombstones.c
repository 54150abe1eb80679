#include "storage-node/partition/tombstones.h"

_Static_assert(sizeof(void *) >= sizeof(uint64_t), "ids are held in pointers, to need no allocation each");

struct tombstones {
    GHashTable *by_number; /* A partition's number -> its queue's id -> its departures. */
};

struct tombstones *tombstones_new(void)
{
    struct tombstones *tombstones = g_new(struct tombstones, 1);
    tombstones->by_number = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return tombstones;
}

void tombstones_free(struct tombstones *tombstones)
{
    g_hash_table_unref(tombstones->by_number);
    g_free(tombstones);
}

static GHashTable *queues_with(const struct tombstones *tombstones, uint32_t number)
{
    return g_hash_table_lookup(tombstones->by_number, GUINT_TO_POINTER(number));
}

void tombstones_add(struct tombstones *tombstones, const struct partition *partition)
{
    GHashTable *queues = queues_with(tombstones, partition->address.partition);
    if (queues == NULL) {
        queues = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(tombstones->by_number, GUINT_TO_POINTER(partition->address.partition), queues);
    }
    g_hash_table_insert(queues, GSIZE_TO_POINTER(partition->address.queue_id),
                        GSIZE_TO_POINTER(partition_departures(partition)));
}

bool tombstones_has(const struct tombstones *tombstones, struct address address)
{
    GHashTable *queues = queues_with(tombstones, address.partition);
    return queues != NULL && g_hash_table_contains(queues, GSIZE_TO_POINTER(address.queue_id));
}

bool tombstones_take(struct tombstones *tombstones, struct partition *partition)
{
    GHashTable *queues = queues_with(tombstones, partition->address.partition);
    void *departures = NULL;
    if (queues == NULL || !g_hash_table_steal_extended(queues, GSIZE_TO_POINTER(partition->address.queue_id),
                                                       NULL, &departures))
        return false;
    partition->dropped = true;
    partition->unrouted_departures = GPOINTER_TO_SIZE(departures);
    return true;
}

void tombstones_write(const struct tombstones *tombstones, struct rows *rows)
{
    GHashTableIter numbers;
    g_hash_table_iter_init(&numbers, tombstones->by_number);
    for (void *number, *queues; g_hash_table_iter_next(&numbers, &number, &queues);) {
        GHashTableIter ids;
        g_hash_table_iter_init(&ids, queues);
        for (void *id, *departures; g_hash_table_iter_next(&ids, &id, &departures);) {
            struct partition spent = {.address = {GPOINTER_TO_SIZE(id), GPOINTER_TO_UINT(number)},
                                      .dropped = true,
                                      .unrouted_departures = GPOINTER_TO_SIZE(departures)};
            partition_checkpoint(&spent, rows);
        }
    }
}
