/* upkeep.h: moves commits on from the journal to the tables, gives disk and memory back, and works
 * out how much disk is free.
 *
 * It flushes when the journal needs a file back, and when writing stops. RocksDB compacts as tables
 * fill, but not because a range was erased, so this compacts when enough of them is garbage to pay
 * for it.
 *
 * Threads: the thread that writes, except where noted. */
#pragma once

#include "storage-node/rocks/data_directory.h"
#include "storage-node/rocks/files.h"

enum {
    UPKEEP_INTERVAL_MS = 1000,
    /* A journal file this full gives way to the other, or sooner on a disk with little room. At half as
     * much again, commits wait for the other to be free. */
    UPKEEP_TURN_BYTES = 64 << 20,
};

struct upkeep;

struct upkeep *upkeep_new(struct files *files, const struct data_directory *directory);
/* Interrupts the database's background work for good. */
void upkeep_free(struct upkeep *upkeep);

/* Call after each commit with its size, and at least every UPKEEP_INTERVAL_MS. */
bool upkeep_run(struct upkeep *upkeep, size_t written_bytes, GError **error);

/* For any thread. Free space leaves out what the next flush and compaction may need. */
uint64_t upkeep_free_bytes(const struct upkeep *upkeep);
uint64_t upkeep_used_bytes(const struct upkeep *upkeep);
