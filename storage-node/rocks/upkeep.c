#include "storage-node/rocks/upkeep.h"

#include <stdatomic.h>

enum {
    MIB = 1 << 20,
    TURNS_IN_FREE_SPACE = 8, /* Deletes fill the journal too, and must go on when sends are refused. */
    SMALL_JOURNAL_BYTES = MIB / 2,
    SHRINK_ROUNDS = 30, /* A trickle soon fills a small journal, and each shrinking makes a table. */
    MEASURE_RECORDS = 64,
    TRAY_EIGHTHS = 3, /* Of a turn. 24 MiB is twice what three busy shards write between checkpoints. */
    TRAY_STEP_BYTES = MIB / 2,
    TRAY_ROUNDS = 10, /* About how long a trickle waits there, since an erase frees nothing meanwhile. */
    QUIET_BYTES = 64 << 10, /* Less than this in an interval is a pause in the writing. */
    /* After each erased range, the next read sorts all of those that are in memory again. */
    RANGES_IN_MEMORY_MAX = 2000,
    COMPACTION_ROOM_BYTES = 512 * MIB,
    BUSY_GARBAGE_BYTES_MIN = 256 * MIB,
    /* The share of the tables that must be garbage. Rewriting the rest costs (share - 1) times that. */
    BUSY_SHARE = 2,
    QUIET_SHARE = 16,
};

struct upkeep {
    struct files *files;
    struct database *database;
    const struct data_directory *directory;
    GThread *compactor;
    atomic_bool compacting;
    atomic_uint_least64_t free_bytes;
    atomic_uint_least64_t used_bytes;

    int64_t next_round_us;
    uint64_t written_bytes; /* Since the start. The next three are earlier values of it. */
    uint64_t measured_at;
    uint64_t round_at;
    uint64_t shrunk_at;
    uint64_t rounds_unshrunk;
    uint64_t turn_bytes;
    uint64_t measured_record;
    uint64_t flushed_record; /* The journal's last in a flush that has been started. */
    uint64_t ranges_in_memory;
    uint64_t compacted_garbage_bytes; /* What the compaction under way will remove. */
    uint64_t background_errors;
};

static uint64_t table_bytes(const struct upkeep *upkeep)
{
    return database_figure(upkeep->database, "rocksdb.live-sst-files-size");
}

static void measure(struct upkeep *upkeep)
{
    const struct journal *journal = upkeep->files->journal;
    const uint64_t used = table_bytes(upkeep) + journal_bytes(journal);
    const uint64_t left = data_directory_free_bytes(upkeep->directory);
    const uint64_t room = MIN(used, COMPACTION_ROOM_BYTES);
    upkeep->free_bytes = left - MIN(left, room);
    upkeep->used_bytes = used;
    upkeep->turn_bytes = CLAMP((left + journal_bytes(journal)) / TURNS_IN_FREE_SPACE, MIB, UPKEEP_TURN_BYTES);
    upkeep->measured_at = upkeep->written_bytes;
    upkeep->measured_record = journal_last(journal);
}

static void *compact(void *context)
{
    struct upkeep *upkeep = context;
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    rocksdb_compactoptions_set_exclusive_manual_compaction(options, false);
    rocksdb_compact_range_opt(upkeep->database->rocks, options, NULL, 0, NULL, 0);
    rocksdb_compactoptions_destroy(options);
    upkeep->compacting = false;
    return NULL;
}

static bool worth_compacting(const struct upkeep *upkeep, bool quiet)
{
    const uint64_t garbage = upkeep->files->witness.garbage_bytes;
    const uint64_t tables = table_bytes(upkeep);
    const uint64_t live = tables - MIN(garbage, tables);
    if (data_directory_free_bytes(upkeep->directory) < MIN(live, COMPACTION_ROOM_BYTES))
        return false; /* Running out of space would fail the journal too. */
    if (quiet || upkeep->free_bytes < COMPACTION_ROOM_BYTES)
        return garbage >= MAX(MIB, tables / QUIET_SHARE);
    return garbage >= MAX(BUSY_GARBAGE_BYTES_MIN, tables / BUSY_SHARE);
}

static bool reclaim_tables(struct upkeep *upkeep, bool quiet, GError **error)
{
    struct witness *witness = &upkeep->files->witness;
    if (upkeep->compacting)
        return true;
    if (upkeep->compactor != NULL) {
        g_thread_join(g_steal_pointer(&upkeep->compactor));
        witness->garbage_bytes -= upkeep->compacted_garbage_bytes;
        return witness_write(witness, error);
    }
    if (worth_compacting(upkeep, quiet)) {
        upkeep->compacted_garbage_bytes = witness->garbage_bytes;
        upkeep->compacting = true;
        upkeep->compactor = g_thread_new("compactor", compact, upkeep);
    }
    return true;
}

static bool flush(struct upkeep *upkeep, GError **error)
{
    upkeep->flushed_record = tray_last_filed(upkeep->files->tray);
    upkeep->ranges_in_memory = 0;
    return database_start_flush(upkeep->database, error);
}

static bool drain_tray(struct upkeep *upkeep, GError **error)
{
    struct files *files = upkeep->files;
    const uint64_t keep_bytes = upkeep->turn_bytes / 8 * TRAY_EIGHTHS;
    if (tray_bytes(files->tray) > keep_bytes + TRAY_STEP_BYTES && !tray_file(files->tray, keep_bytes, error))
        return false;
    const struct erasures erasures = tray_take_erasures(files->tray);
    files->witness.garbage_bytes += erasures.table_bytes;
    upkeep->ranges_in_memory += erasures.ranges;
    return upkeep->ranges_in_memory < RANGES_IN_MEMORY_MAX || flush(upkeep, error);
}

static bool free_journal_file(struct upkeep *upkeep, GError **error)
{
    struct files *files = upkeep->files;
    const uint64_t awaited = journal_awaited(files->journal);
    if (awaited == 0 || tray_last_filed(files->tray) < awaited)
        return true;
    if (upkeep->flushed_record < awaited && !flush(upkeep, error))
        return false;
    const bool overfull = journal_filled(files->journal) >= upkeep->turn_bytes * 3 / 2;
    if (overfull && !database_flush(upkeep->database, error))
        return false;
    struct bookmark durable;
    if (!database_durable_bookmark(upkeep->database, &durable, error))
        return false;
    if (durable.filed.number < awaited)
        return true;
    files->witness.sequence = durable.sequence;
    journal_release(files->journal);
    return witness_write(&files->witness, error);
}

static void turn_if_full(struct upkeep *upkeep)
{
    struct journal *journal = upkeep->files->journal;
    if (journal_filled(journal) >= upkeep->turn_bytes && journal_awaited(journal) == 0)
        journal_turn(journal);
}

static bool worth_shrinking(const struct upkeep *upkeep)
{
    return journal_bytes(upkeep->files->journal) > SMALL_JOURNAL_BYTES &&
           (upkeep->written_bytes - upkeep->shrunk_at >= MIB || upkeep->rounds_unshrunk >= SHRINK_ROUNDS);
}

/* Empties the journal's free file and turns to it, so that a later round can empty the other. */
static bool rest(struct upkeep *upkeep, GError **error)
{
    struct journal *journal = upkeep->files->journal;
    if (journal_awaited(journal) != 0)
        return true;
    if (!journal_shrink(journal, error))
        return false;
    if (worth_shrinking(upkeep)) {
        upkeep->shrunk_at = upkeep->written_bytes;
        upkeep->rounds_unshrunk = 0;
        journal_turn(journal);
        return free_journal_file(upkeep, error);
    }
    return true;
}

static bool check_background(struct upkeep *upkeep, GError **error)
{
    const uint64_t errors = database_figure(upkeep->database, "rocksdb.background-errors");
    if (errors == upkeep->background_errors)
        return true;
    upkeep->background_errors = errors;
    upkeep->compacted_garbage_bytes = 0;
    return database_check(upkeep->database, error);
}

static bool run_round(struct upkeep *upkeep, GError **error)
{
    const uint64_t written = upkeep->written_bytes - upkeep->round_at;
    const bool quiet = written < QUIET_BYTES;
    upkeep->round_at = upkeep->written_bytes;
    upkeep->rounds_unshrunk++;
    return check_background(upkeep, error) && witness_sync(&upkeep->files->witness, error) &&
           tray_file(upkeep->files->tray, quiet ? 0 : TRAY_ROUNDS * written, error) &&
           (!quiet || rest(upkeep, error)) && reclaim_tables(upkeep, quiet, error);
}

bool upkeep_run(struct upkeep *upkeep, size_t written_bytes, GError **error)
{
    upkeep->written_bytes += written_bytes;
    if (!drain_tray(upkeep, error))
        return false;
    const int64_t now_us = g_get_monotonic_time();
    const bool due = now_us >= upkeep->next_round_us;
    if (!due && upkeep->written_bytes - upkeep->measured_at < MIB / 4 &&
        journal_last(upkeep->files->journal) - upkeep->measured_record < MEASURE_RECORDS)
        return true;
    if (due)
        upkeep->next_round_us = now_us + UPKEEP_INTERVAL_MS * G_TIME_SPAN_MILLISECOND;
    const bool kept = free_journal_file(upkeep, error) && (!due || run_round(upkeep, error));
    measure(upkeep);
    turn_if_full(upkeep);
    return kept;
}

struct upkeep *upkeep_new(struct files *files, const struct data_directory *directory)
{
    struct upkeep *upkeep = g_new0(struct upkeep, 1);
    upkeep->files = files;
    upkeep->database = files->database;
    upkeep->directory = directory;
    upkeep->next_round_us = g_get_monotonic_time() + UPKEEP_INTERVAL_MS * G_TIME_SPAN_MILLISECOND;
    measure(upkeep);
    return upkeep;
}

void upkeep_free(struct upkeep *upkeep)
{
    rocksdb_cancel_all_background_work(upkeep->database->rocks, false);
    if (upkeep->compactor != NULL)
        g_thread_join(upkeep->compactor);
    g_free(upkeep);
}

uint64_t upkeep_free_bytes(const struct upkeep *upkeep)
{
    return upkeep->free_bytes;
}

uint64_t upkeep_used_bytes(const struct upkeep *upkeep)
{
    return upkeep->used_bytes;
}
