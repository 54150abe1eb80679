#include "storage-node/rocks/rocks_store.h"

#include <errno.h>
#include <stdatomic.h>

#include "common/base/check.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/metrics.h"
#include "storage-node/rocks/changes.h"
#include "storage-node/rocks/crowding.h"
#include "storage-node/rocks/damage.h"
#include "storage-node/rocks/upkeep.h"

enum {
    READER_THREADS = 2,
    KEPT_ROOM_BYTES_MAX = 1 << 20,
    OPENING_BYTES = 256 << 10, /* RocksDB aborts if it has no room for the notes that it starts with. */
};

enum job_kind {
    JOB_COMMIT,
    JOB_GET,
    JOB_SCAN,
    JOB_STOP, /* Ends the writer; or, on its way to the loop, carries an error. */
};

/* Made on the loop thread, done on another, and reported and freed on the loop thread. */
struct job {
    atomic_bool passed;
    enum job_kind kind;
    void *context;
    GError *error;

    store_committed *committed;
    GBytes *changes;
    size_t puts;

    store_read *read;
    struct arena arena;
    struct slice first;
    struct slice end;
    size_t max_bytes;
    struct store_rows result;
};

struct rocks_store {
    struct store store; /* First, so that a store is its rocks_store. */
    struct loop *loop;
    rocks_store_stopped *stopped;
    void *context;
    struct data_directory directory;
    struct files *files;
    struct upkeep *upkeep;

    GByteArray *open_changes;
    size_t open_puts;
    struct crowding loop_crowding;
    struct crowding writer_crowding;
    GAsyncQueue *commits;
    GThread *writer;
    GThreadPool *readers;
    atomic_uint reads_open; /* Also shows ThreadSanitizer that the pool has ended. */
    GAsyncQueue *finished;
    uv_async_t *wake;
    GError *stop_cause;
};

static struct job *job_new(enum job_kind kind, void *context)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.kind = kind, .context = context};
    return job;
}

/* These two surround each change of thread. GLib's queues order it already, but out of ThreadSanitizer's
 * sight. */
static struct job *job_give(struct job *job)
{
    atomic_store_explicit(&job->passed, true, memory_order_release);
    return job;
}

static struct job *job_take(struct job *job)
{
    ASSERT(job == NULL || atomic_load_explicit(&job->passed, memory_order_acquire));
    return job;
}

static void job_free(void *context)
{
    struct job *job = context;
    g_clear_error(&job->error);
    g_clear_pointer(&job->changes, g_bytes_unref);
    arena_clear(&job->arena);
    g_free(job);
}

static void finish(struct rocks_store *rocks, struct job *job)
{
    g_async_queue_push(rocks->finished, job_give(job));
    uv_async_send(rocks->wake);
}

/* Does one job, or waits a while for one. False when the writer is to end. */
static bool write_next(struct rocks_store *rocks, GError **error)
{
    struct job *job = job_take(g_async_queue_timeout_pop(rocks->commits, (guint64)UPKEEP_INTERVAL_MS * 1000));
    if (job == NULL)
        return upkeep_run(rocks->upkeep, 0, error);
    const size_t bytes = job->kind == JOB_COMMIT ? g_bytes_get_size(job->changes) : 0;
    if (job->kind == JOB_STOP || !files_commit(rocks->files, g_steal_pointer(&job->changes), error)) {
        job_free(job);
        return false;
    }
    crowding_note(&rocks->writer_crowding, job->puts);
    finish(rocks, job);
    return upkeep_run(rocks->upkeep, bytes, error);
}

/* Returns whether it ended for want of work, and not from an error. */
static void *run_writer(void *context)
{
    struct rocks_store *rocks = context;
    struct job *outcome = job_new(JOB_STOP, NULL);
    while (write_next(rocks, &outcome->error))
        continue;
    const bool sound = outcome->error == NULL;
    finish(rocks, outcome);
    return GINT_TO_POINTER(sound);
}

static bool read_rows(struct files *files, struct job *job)
{
    if (!tray_file(files->tray, 0, &job->error))
        return false;
    if (job->kind == JOB_GET)
        return database_get(files->database, job->first, &job->arena, &job->result, &job->error);
    return database_scan(files->database, job->first, job->end, job->max_bytes, &job->arena, &job->result,
                         &job->error);
}

static void run_read(void *item, void *context)
{
    struct job *job = job_take(item);
    struct rocks_store *rocks = context;
    rocks->reads_open++;
    read_rows(rocks->files, job);
    finish(rocks, job);
    rocks->reads_open--;
}

/* Takes `cause`. */
static void stop(struct rocks_store *rocks, GError *cause)
{
    rocks->stop_cause = cause;
    rocks->stopped(rocks->context, cause->domain == STORE_DAMAGE, cause->message);
}

static void report_finished(uv_async_t *wake)
{
    struct rocks_store *rocks = wake->data;
    loop_set_clocks(rocks->loop);
    /* Only those here now: callbacks start more, and the turn must end. */
    for (int left = g_async_queue_length(rocks->finished); left > 0 && rocks->stop_cause == NULL; left--) {
        struct job *job = job_take(g_async_queue_pop(rocks->finished));
        if (job->error != NULL)
            stop(rocks, g_steal_pointer(&job->error));
        else if (job->kind == JOB_COMMIT)
            job->committed(job->context);
        else
            job->read(job->context, &job->result);
        job_free(job);
    }
}

static struct rocks_store *rocks_of(struct store *store)
{
    return (struct rocks_store *)store;
}

static void store_put(struct store *store, struct slice key, struct slice value)
{
    changes_add(rocks_of(store)->open_changes, (struct change){CHANGE_PUT, key, value});
    rocks_of(store)->open_puts++;
}

static void store_erase(struct store *store, struct slice key)
{
    changes_add(rocks_of(store)->open_changes, (struct change){.kind = CHANGE_ERASE, .key = key});
}

static void store_erase_range(struct store *store, struct slice first, struct slice end)
{
    changes_add(rocks_of(store)->open_changes,
                (struct change){CHANGE_ERASE_RANGE, database_range_start(first), end});
}

static void store_commit(struct store *store, store_committed *done, void *context)
{
    struct rocks_store *rocks = rocks_of(store);
    struct job *job = job_new(JOB_COMMIT, context);
    job->committed = done;
    job->puts = rocks->open_puts;
    /* A copy, since the tray keeps it a while and the array has room to spare. */
    job->changes = g_bytes_new(rocks->open_changes->data, rocks->open_changes->len);
    if (rocks->open_changes->len > KEPT_ROOM_BYTES_MAX)
        g_free(g_byte_array_steal(rocks->open_changes, NULL));
    g_byte_array_set_size(rocks->open_changes, 0);
    crowding_note(&rocks->loop_crowding, rocks->open_puts);
    rocks->open_puts = 0;
    g_async_queue_push(rocks->commits, job_give(job));
}

static struct job *read_new(enum job_kind kind, struct slice first, store_read *done, void *context)
{
    struct job *job = job_new(kind, context);
    job->read = done;
    job->first = (struct slice){arena_copy(&job->arena, first.data, first.size), first.size};
    return job;
}

static void store_get(struct store *store, struct slice key, store_read *done, void *context)
{
    g_thread_pool_push(rocks_of(store)->readers, job_give(read_new(JOB_GET, key, done, context)), NULL);
}

static void store_scan(struct store *store, struct slice first, struct slice end, size_t max_bytes,
                       store_read *done, void *context)
{
    struct job *job = read_new(JOB_SCAN, first, done, context);
    job->end = (struct slice){arena_copy(&job->arena, end.data, end.size), end.size};
    job->max_bytes = max_bytes;
    g_thread_pool_push(rocks_of(store)->readers, job_give(job), NULL);
}

static uint64_t store_free_bytes(struct store *store)
{
    return upkeep_free_bytes(rocks_of(store)->upkeep);
}

static void store_condemn(struct store *store, const char *reason)
{
    if (rocks_of(store)->stop_cause == NULL)
        stop(rocks_of(store), g_error_new_literal(STORE_DAMAGE, G_FILE_ERROR_FAILED, reason));
}

static bool set_aside(struct rocks_store *rocks, const GError *damage, GError **error)
{
    env_count(loop_env(rocks->loop), "store_set_aside");
    return data_directory_set_aside(&rocks->directory, damage->message, error);
}

static bool open_files(struct rocks_store *rocks, GError **error)
{
    const char *folder = rocks->directory.store_path;
    if (data_directory_free_bytes(&rocks->directory) < OPENING_BYTES)
        return FAIL(error, "cannot open the store in %s: %s", folder, g_strerror(ENOSPC));
    g_autoptr(GError) cause = NULL;
    rocks->files = files_open(folder, &cause);
    if (cause != NULL && cause->domain == STORE_DAMAGE) {
        if (!set_aside(rocks, cause, error))
            return false;
        g_clear_error(&cause);
        rocks->files = files_open(folder, &cause);
    }
    if (cause != NULL)
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot open the store in %s: ", folder);
    return rocks->files != NULL;
}

static void start_threads(struct rocks_store *rocks)
{
    rocks->wake = g_new0(uv_async_t, 1);
    ASSERT(uv_async_init(loop_uv(rocks->loop), rocks->wake, report_finished) == 0);
    rocks->wake->data = rocks;
    rocks->finished = g_async_queue_new_full(job_free);
    rocks->commits = g_async_queue_new_full(job_free);
    rocks->writer = g_thread_new("writer", run_writer, rocks);
    rocks->readers = g_thread_pool_new(run_read, rocks, READER_THREADS, true, NULL);
}

struct rocks_store *rocks_store_open(struct loop *loop, const char *directory, rocks_store_stopped *stopped,
                                     void *context, GError **error)
{
    struct rocks_store *rocks = g_new0(struct rocks_store, 1);
    rocks->store = (struct store){.put = store_put,
                                  .erase = store_erase,
                                  .erase_range = store_erase_range,
                                  .commit = store_commit,
                                  .get = store_get,
                                  .scan = store_scan,
                                  .free_bytes = store_free_bytes,
                                  .condemn = store_condemn};
    rocks->loop = loop;
    rocks->stopped = stopped;
    rocks->context = context;
    if (!data_directory_init(&rocks->directory, directory, error) || !open_files(rocks, error)) {
        data_directory_fini(&rocks->directory);
        g_free(rocks);
        return NULL;
    }
    rocks->upkeep = upkeep_new(rocks->files, &rocks->directory);
    rocks->open_changes = g_byte_array_new();
    start_threads(rocks);
    return rocks;
}

bool rocks_store_close(struct rocks_store *rocks, GError **error)
{
    g_async_queue_push(rocks->commits, job_give(job_new(JOB_STOP, NULL)));
    const bool sound = GPOINTER_TO_INT(g_thread_join(rocks->writer)) && rocks->stop_cause == NULL;
    g_thread_pool_free(rocks->readers, false, true);
    ASSERT(rocks->reads_open == 0);
    loop_close_handle(rocks->wake);
    g_async_queue_unref(rocks->commits);
    g_async_queue_unref(rocks->finished);
    g_byte_array_unref(rocks->open_changes);
    g_autoptr(GError) cause = NULL;
    if (sound && !files_put_away(rocks->files, &cause))
        log_warning("the journal stays for the next start to read: %s", cause->message);
    upkeep_free(rocks->upkeep);
    files_close(rocks->files);

    const bool damaged = rocks->stop_cause != NULL && rocks->stop_cause->domain == STORE_DAMAGE;
    const bool closed = !damaged || set_aside(rocks, rocks->stop_cause, error);
    g_clear_error(&rocks->stop_cause);
    data_directory_fini(&rocks->directory);
    g_free(rocks);
    return closed;
}

struct store *rocks_store_interface(struct rocks_store *rocks)
{
    return &rocks->store;
}

void rocks_store_write_metrics(struct rocks_store *rocks, GString *out)
{
    metrics_single(out, "tercet_store_used_bytes", "gauge", "The size of the store's tables and journal.",
                   (double)upkeep_used_bytes(rocks->upkeep));
    metrics_single(out, "tercet_store_free_bytes", "gauge",
                   "Free disk space, less the room that compaction needs.",
                   (double)upkeep_free_bytes(rocks->upkeep));
}
