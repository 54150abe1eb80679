/* database.h: one RocksDB, tuned for a log, and checked for lost writes when it opens.
 *
 * The journal makes writes durable, so RocksDB's own log is off. Each write also sets a bookmark,
 * under the empty key, to RocksDB's sequence number and to the journal's last record in the write.
 * RocksDB's recovery passes over a manifest that is cut short, but the bookmark then shows it. For
 * that, it must travel in the same table as the write, and never by RocksDB's log.
 *
 * Threads: every function blocks. One thread writes at a time; any may read. */
#pragma once

#include <rocksdb/c.h>

#include "common/base/arena.h"
#include "replication/store.h"
#include "storage-node/rocks/journal.h"
#include "storage-node/rocks/witness.h"

struct database {
    rocksdb_t *rocks;
    rocksdb_writeoptions_t *unlogged;
    rocksdb_readoptions_t *reading;
    rocksdb_readoptions_t *reading_tables;
};

struct bookmark {
    uint64_t sequence;
    struct journal_mark filed;
    uint64_t relied_on; /* Puts may be left out that the journal's records up to this one erase. */
};

/* Checks that the database has reached the witness's sequence number, and changes none of its files. */
bool database_inspect(const char *folder, const struct witness *witness, struct bookmark *bookmark,
                      GError **error);
struct database *database_open(const char *folder, GError **error);
/* Loses what has not been flushed. */
void database_close(struct database *database);

/* Writes the batch and the bookmark to memory, and clears the batch. Sets the bookmark's sequence. */
bool database_write(struct database *database, rocksdb_writebatch_t *batch, struct bookmark *bookmark,
                    GError **error);
/* Moves what is in memory into a table. */
bool database_flush(struct database *database, GError **error);
/* The same, but waits only while RocksDB is too far behind to take it on. */
bool database_start_flush(struct database *database, GError **error);
/* The bookmark that a crash would leave. */
bool database_durable_bookmark(struct database *database, struct bookmark *bookmark, GError **error);
/* False if a flush or a compaction has failed for good. */
bool database_check(struct database *database, GError **error);

/* These fill `result` from the arena. Damage is part of a result; only other errors give false. */
bool database_get(struct database *database, struct slice key, struct arena *arena, struct store_rows *result,
                  GError **error);
bool database_scan(struct database *database, struct slice first, struct slice end, size_t max_bytes,
                   struct arena *arena, struct store_rows *result, GError **error);

/* One of RocksDB's numeric properties. */
uint64_t database_figure(struct database *database, const char *property);
/* About how much of the tables the range takes. */
uint64_t database_range_bytes(struct database *database, struct slice first, struct slice end);

/* The start of a range, moved past the bookmark. */
static inline struct slice database_range_start(struct slice first)
{
    return first.size > 0 ? first : (struct slice){.data = "", .size = 1};
}
