#include "storage-node/rocks/database.h"

#include <string.h>

#include "common/base/check.h"
#include "storage-node/rocks/abort_mark.h"
#include "storage-node/rocks/damage.h"
#include "storage-node/rocks/format.h"

enum {
    PERSISTED_TIER = 2 /* RocksDB's kPersistedTier. */
};

/* Little-endian. With no journal, only the sequence number is stored. */
struct stored_bookmark {
    uint64_t sequence;
    uint64_t format;
    uint64_t salt;
    uint64_t record;
    uint64_t relied_on;
};

static const char tuning[] =
    /* In a log that version 0.1.0 left, a torn last write is dropped; any other fault is an error. */
    "wal_recovery_mode=kTolerateCorruptedTailRecords;paranoid_checks=true;"
    "avoid_flush_during_shutdown=true;"
    /* More than a file of the journal holds, so that each turn makes one table. */
    "write_buffer_size=72M;max_write_buffer_number=3;arena_block_size=1M;"
    "allow_concurrent_memtable_write=false;compression=kNoCompression;allow_fallocate=false;"
    /* Small steps, so that a compaction needs little free space. */
    "level_compaction_dynamic_level_bytes=true;max_bytes_for_level_base=128M;target_file_size_base=32M;"
    "max_compaction_bytes=256M;max_background_flushes=1;max_background_compactions=2;"
    /* Tables reach the disk as they are written, not in a burst that holds up the journal's sync. */
    "bytes_per_sync=1M;optimize_filters_for_hits=true;max_file_opening_threads=1;"
    "block_based_table_factory={block_size=16K;checksum=kXXH3;filter_policy=bloomfilter:10:false};"
    /* RocksDB aborts if it cannot write its notes, as when it would note that the disk is full. */
    "info_log_level=FATAL_LEVEL;max_log_file_size=1M;keep_log_file_num=2;max_manifest_file_size=16M;"
    "stats_dump_period_sec=0;stats_persist_period_sec=0";

/* RocksDB's C interface gives only text. It calls a file that cannot be read corrupt too, and a
 * file that is missing an I/O error. */
static bool is_damage(const char *cause)
{
    if (strstr(cause, "No such file or directory") != NULL || g_str_has_prefix(cause, "NotFound:"))
        return true;
    return g_str_has_prefix(cause, "Corruption:") && strstr(cause, "IO error") == NULL;
}

/* Takes `cause`, which is NULL after a success. */
static bool succeeded(char *cause, GError **error)
{
    if (cause == NULL)
        return true;
    g_set_error_literal(error, is_damage(cause) ? STORE_DAMAGE : G_FILE_ERROR, G_FILE_ERROR_FAILED, cause);
    rocksdb_free(cause);
    return false;
}

static rocksdb_options_t *tuned_options(void)
{
    rocksdb_options_t *defaults = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(defaults, true);
    /* In format 1, each write in RocksDB's log adds to the sequence number in the bookmark. */
    rocksdb_options_set_uint64add_merge_operator(defaults);
    rocksdb_options_t *options = rocksdb_options_create();
    char *cause = NULL;
    rocksdb_get_options_from_string(defaults, tuning, options, &cause);
    ASSERT(cause == NULL);
    rocksdb_options_destroy(defaults);
    return options;
}

static bool read_bookmark(rocksdb_t *rocks, const rocksdb_readoptions_t *options, struct bookmark *bookmark,
                          GError **error)
{
    struct stored_bookmark stored = {.format = GUINT64_TO_LE(STORE_WITHOUT_JOURNAL)};
    size_t size = 0;
    char *cause = NULL;
    char *value = rocksdb_get(rocks, options, "", 0, &size, &cause);
    if (value != NULL)
        memcpy(&stored, value, MIN(size, sizeof stored));
    rocksdb_free(value);
    *bookmark = (struct bookmark){GUINT64_FROM_LE(stored.sequence),
                                  {GUINT64_FROM_LE(stored.salt), GUINT64_FROM_LE(stored.record)},
                                  GUINT64_FROM_LE(stored.relied_on)};
    return succeeded(cause, error) && store_format_known(GUINT64_FROM_LE(stored.format), error);
}

static bool check_bookmark(rocksdb_t *rocks, const struct witness *witness, struct bookmark *bookmark,
                           GError **error)
{
    rocksdb_readoptions_t *options = rocksdb_readoptions_create();
    const bool read = read_bookmark(rocks, options, bookmark, error);
    rocksdb_readoptions_destroy(options);
    if (!read)
        return false;
    /* Until a journal is announced, every write that RocksDB numbered was durable. */
    uint64_t made = witness->sequence;
    if (bookmark->filed.salt == 0 && !witness->journalled)
        made = MAX(made, rocksdb_get_latest_sequence_number(rocks));
    if (bookmark->sequence < made)
        g_set_error(error, STORE_DAMAGE, G_FILE_ERROR_FAILED,
                    "it holds %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " synced writes",
                    bookmark->sequence, made);
    return bookmark->sequence >= made;
}

/* Read-only, because opening to write deletes whatever recovery has passed over. */
bool database_inspect(const char *folder, const struct witness *witness, struct bookmark *bookmark,
                      GError **error)
{
    *bookmark = (struct bookmark){0};
    g_autofree char *current = g_build_filename(folder, "CURRENT", NULL);
    if (witness->sequence == 0 && !g_file_test(current, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *mark = g_build_filename(folder, "ABORTED", NULL);
    if (g_file_test(mark, G_FILE_TEST_EXISTS)) {
        g_set_error(error, STORE_DAMAGE, G_FILE_ERROR_FAILED, "RocksDB aborted while it read the files");
        return false;
    }
    rocksdb_options_t *options = tuned_options();
    rocksdb_options_set_create_if_missing(options, false);
    char *cause = NULL;
    abort_mark_arm(mark);
    rocksdb_t *rocks = rocksdb_open_for_read_only(options, folder, false, &cause);
    abort_mark_disarm();
    rocksdb_options_destroy(options);
    if (!succeeded(cause, error))
        return false;
    const bool whole = check_bookmark(rocks, witness, bookmark, error);
    rocksdb_close(rocks);
    return whole;
}

struct database *database_open(const char *folder, GError **error)
{
    rocksdb_options_t *options = tuned_options();
    char *cause = NULL;
    rocksdb_t *rocks = rocksdb_open(options, folder, &cause);
    rocksdb_options_destroy(options);
    if (!succeeded(cause, error))
        return NULL;
    struct database *database = g_new(struct database, 1);
    *database = (struct database){.rocks = rocks,
                                  .unlogged = rocksdb_writeoptions_create(),
                                  .reading = rocksdb_readoptions_create(),
                                  .reading_tables = rocksdb_readoptions_create()};
    rocksdb_writeoptions_disable_WAL(database->unlogged, true);
    rocksdb_readoptions_set_read_tier(database->reading_tables, PERSISTED_TIER);
    return database;
}

void database_close(struct database *database)
{
    rocksdb_close(database->rocks);
    rocksdb_writeoptions_destroy(database->unlogged);
    rocksdb_readoptions_destroy(database->reading);
    rocksdb_readoptions_destroy(database->reading_tables);
    g_free(database);
}

static bool write_batch(struct database *database, rocksdb_writebatch_t *batch, GError **error)
{
    char *cause = NULL;
    rocksdb_write(database->rocks, database->unlogged, batch, &cause);
    rocksdb_writebatch_clear(batch);
    return succeeded(cause, error);
}

bool database_write(struct database *database, rocksdb_writebatch_t *batch, struct bookmark *bookmark,
                    GError **error)
{
    bookmark->sequence =
        rocksdb_get_latest_sequence_number(database->rocks) + rocksdb_writebatch_count(batch) + 1;
    const struct stored_bookmark stored = {.sequence = GUINT64_TO_LE(bookmark->sequence),
                                           .format = GUINT64_TO_LE(STORE_WITH_JOURNAL),
                                           .salt = GUINT64_TO_LE(bookmark->filed.salt),
                                           .record = GUINT64_TO_LE(bookmark->filed.number),
                                           .relied_on = GUINT64_TO_LE(bookmark->relied_on)};
    rocksdb_writebatch_put(batch, "", 0, (const char *)&stored,
                           bookmark->filed.salt == 0 ? sizeof stored.sequence : sizeof stored);
    return write_batch(database, batch, error);
}

/* Returns the cause of a failure. */
static char *flush(struct database *database, bool wait)
{
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    rocksdb_flushoptions_set_wait(options, wait);
    char *cause = NULL;
    rocksdb_flush(database->rocks, options, &cause);
    rocksdb_flushoptions_destroy(options);
    return cause;
}

bool database_flush(struct database *database, GError **error)
{
    return succeeded(flush(database, true), error);
}

/* While RocksDB holds writes back, it refuses a flush that will not wait. */
bool database_start_flush(struct database *database, GError **error)
{
    char *cause = flush(database, false);
    if (cause == NULL || !g_str_has_prefix(cause, "Operation failed. Try again."))
        return succeeded(cause, error);
    rocksdb_free(cause);
    return database_flush(database, error);
}

bool database_durable_bookmark(struct database *database, struct bookmark *bookmark, GError **error)
{
    return read_bookmark(database->rocks, database->reading_tables, bookmark, error);
}

/* RocksDB tells of such a failure only by refusing the next write. */
bool database_check(struct database *database, GError **error)
{
    rocksdb_writebatch_t *nothing = rocksdb_writebatch_create();
    const bool written = write_batch(database, nothing, error);
    rocksdb_writebatch_destroy(nothing);
    return written;
}

static bool finish_read(char *cause, struct store_rows *result, GError **error)
{
    result->damaged = cause != NULL && is_damage(cause);
    return succeeded(cause, result->damaged ? NULL : error) || result->damaged;
}

static struct slice copy_slice(struct arena *arena, const char *data, size_t size)
{
    return (struct slice){.data = arena_copy(arena, data, size), .size = size};
}

bool database_get(struct database *database, struct slice key, struct arena *arena, struct store_rows *result,
                  GError **error)
{
    *result = (struct store_rows){0};
    char *cause = NULL;
    rocksdb_pinnableslice_t *found =
        rocksdb_get_pinned(database->rocks, database->reading, key.data, key.size, &cause);
    if (found != NULL) {
        size_t size = 0;
        const char *value = rocksdb_pinnableslice_value(found, &size);
        const struct store_row row = {copy_slice(arena, key.data, key.size), copy_slice(arena, value, size)};
        *result = (struct store_rows){.rows = arena_copy(arena, &row, sizeof row), .count = 1};
        rocksdb_pinnableslice_destroy(found);
    }
    return finish_read(cause, result, error);
}

static struct store_row copy_row(struct arena *arena, const rocksdb_iterator_t *iterator)
{
    size_t key_size = 0;
    size_t value_size = 0;
    const char *key = rocksdb_iter_key(iterator, &key_size);
    const char *value = rocksdb_iter_value(iterator, &value_size);
    return (struct store_row){copy_slice(arena, key, key_size), copy_slice(arena, value, value_size)};
}

bool database_scan(struct database *database, struct slice first, struct slice end, size_t max_bytes,
                   struct arena *arena, struct store_rows *result, GError **error)
{
    rocksdb_readoptions_t *options = rocksdb_readoptions_create();
    rocksdb_readoptions_set_iterate_upper_bound(options, end.data, end.size);
    rocksdb_iterator_t *iterator = rocksdb_create_iterator(database->rocks, options);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct store_row));
    first = database_range_start(first);
    rocksdb_iter_seek(iterator, first.data, first.size);
    for (size_t bytes = 0; rocksdb_iter_valid(iterator) && bytes < MAX(max_bytes, 1);) {
        const struct store_row row = copy_row(arena, iterator);
        g_array_append_val(rows, row);
        bytes += row.key.size + row.value.size;
        rocksdb_iter_next(iterator);
    }
    *result = (struct store_rows){.rows = arena_copy(arena, rows->data, rows->len * sizeof *result->rows),
                                  .count = rows->len,
                                  .more = rocksdb_iter_valid(iterator)};
    char *cause = NULL;
    rocksdb_iter_get_error(iterator, &cause);
    rocksdb_iter_destroy(iterator);
    rocksdb_readoptions_destroy(options);
    return finish_read(cause, result, error);
}

uint64_t database_figure(struct database *database, const char *property)
{
    uint64_t value = 0;
    ASSERT(rocksdb_property_int(database->rocks, property, &value) == 0);
    return value;
}

uint64_t database_range_bytes(struct database *database, struct slice first, struct slice end)
{
    uint64_t bytes = 0;
    char *cause = NULL;
    rocksdb_approximate_sizes(database->rocks, 1, &(const char *){first.data}, &first.size,
                              &(const char *){end.data}, &end.size, &bytes, &cause);
    rocksdb_free(cause); /* With no estimate, the range counts as empty. */
    return bytes;
}
