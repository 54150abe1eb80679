/* store.h: all that logic knows of the disk: ordered keys, written in atomic batches.
 * Production binds it to a journal and RocksDB.
 *
 * Writes gather in an open batch until commit(). Batches become durable in order, each whole or not
 * at all. A write that fails ends the process, so no caller handles one. A read sees every batch
 * whose commit has been reported, and perhaps parts of later ones.
 *
 * Callbacks run on the loop thread, never from inside these functions, and cannot be cancelled.
 * Slices are borrowed for the length of the call or callback. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/order.h"

struct slice {
    const void *data;
    size_t size;
};

/* The order of keys in the store. */
static inline int key_order(struct slice left, struct slice right)
{
    const size_t shared = MIN(left.size, right.size);
    const int order = shared == 0 ? 0 : memcmp(left.data, right.data, shared);
    return order != 0 ? order : order_of(left.size, right.size);
}

struct store_row {
    struct slice key;
    struct slice value;
};

struct store_rows {
    const struct store_row *rows; /* In key order. */
    size_t count;
    bool more;    /* A scan stopped at its byte limit. */
    bool damaged; /* What follows these rows could not be read. */
};

typedef void store_committed(void *context);
typedef void store_read(void *context, const struct store_rows *result);

struct store {
    void (*put)(struct store *store, struct slice key, struct slice value);
    void (*erase)(struct store *store, struct slice key);
    /* From `first` up to but not including `end`. */
    void (*erase_range)(struct store *store, struct slice first, struct slice end);
    /* Closes the open batch and calls back once it is synced. Several may be under way. */
    void (*commit)(struct store *store, store_committed *done, void *context);

    /* Yields one row, or none if there is no such key. */
    void (*get)(struct store *store, struct slice key, store_read *done, void *context);
    /* Yields rows until they add up to max_bytes, and at least one if there is any. */
    void (*scan)(struct store *store, struct slice first, struct slice end, size_t max_bytes,
                 store_read *done, void *context);

    /* A recent figure; asking costs nothing. */
    uint64_t (*free_bytes)(struct store *store);
    /* Reports damage that cannot be mended in place. The process must start again, with the files
     * set aside and an empty store. This may return; no callback runs afterwards. */
    void (*condemn)(struct store *store, const char *reason);
};
