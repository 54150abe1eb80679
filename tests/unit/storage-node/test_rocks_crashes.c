/* A store that is killed at any sync holds exactly what a model does, after its last commit or the next.
 *
 * Each life of the store is a child process. This program stands in for the C library's syncs and
 * free space, also towards RocksDB: the disk is small, so that the journal turns often, and tables
 * are slow to sync. The parent opens no store, since RocksDB's threads do not survive a fork. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/check.h"
#include "storage-node/rocks/files.h"
#include "tests/unit/storage-node/rocks_image.h"

enum {
    MIB = 1 << 20,
    KEYS = 250, /* A key is one byte. The last is never erased, and names the latest commit. */
    CHANGES_PER_COMMIT = 8,
    DISK_BYTES = 16 * MIB,
    TURN_BYTES = DISK_BYTES / 8,
    JOURNAL_BYTES_MAX = 3 * TURN_BYTES + 3 * MIB,
    TABLE_SYNC_US = 100000,
    PATIENCE_S = 120,
};

/* The version of each key's value, or 0. A version decides its value's size and bytes. */
struct model {
    uint32_t versions[KEYS + 1];
};

struct life {
    unsigned commits;
    unsigned fatal_sync; /* 0 for none. */
    bool slow_tables;
    unsigned rest_after; /* After this many commits, it waits for the journal to shrink. */
    bool killed_resting; /* At the table that the shrinking needs. */
    bool killed_at_end;
};

/* Shared with the parent. */
static struct progress {
    uint32_t acknowledged;
    uint64_t largest_journal;
} * progress;

static struct rocks_fixture fixture;
static struct life life;
static atomic_uint syncs;
static atomic_bool recovering;
static atomic_bool resting;
static atomic_bool journal_unsynced; /* It may hold a record that a power cut would take. */

static uint64_t journal_size(void)
{
    g_auto(GStrv) paths = rocks_files(&fixture, "store/JOURNAL-*");
    uint64_t bytes = 0;
    struct stat file;
    for (char **path = paths; *path != NULL; path++)
        bytes += stat(*path, &file) == 0 ? file.st_size : 0;
    return bytes;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int fstatvfs(G_GNUC_UNUSED int file, struct statvfs *disk)
{
    *disk = (struct statvfs){.f_frsize = 1, .f_bavail = DISK_BYTES - MIN(journal_size(), DISK_BYTES)};
    return 0;
}

int fsync(int file)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *path = g_file_read_link(link, NULL);
    const bool is_table = g_str_has_suffix(path, ".sst");
    if (strstr(path, "/JOURNAL-") != NULL)
        journal_unsynced = false;
    ASSERT(!(is_table && recovering && journal_unsynced));
    if (life.slow_tables && is_table)
        g_usleep(TABLE_SYNC_US);
    if (++syncs == life.fatal_sync || (is_table && resting && life.killed_resting))
        raise(SIGKILL);
    return 0; /* A kill loses nothing that was written. */
}

int fdatasync(int file)
{
    return fsync(file);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static GBytes *value_of(uint32_t version)
{
    const size_t words = 1 + version * 7919 % 5000;
    uint32_t *value = g_new(uint32_t, words);
    for (size_t i = 0; i < words; i++)
        value[i] = version;
    return g_bytes_new_take(value, words * sizeof *value);
}

static void put(struct model *model, struct store *store, uint8_t key, uint32_t version)
{
    model->versions[key] = version;
    if (store == NULL)
        return;
    g_autoptr(GBytes) value = value_of(version);
    store->put(store, (struct slice){&key, 1},
               (struct slice){g_bytes_get_data(value, NULL), g_bytes_get_size(value)});
}

/* Makes a commit's changes, which its number decides, in the model and in the store if there is one. */
static void change(struct model *model, struct store *store, uint32_t commit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(commit);
    for (uint32_t i = 0; i < CHANGES_PER_COMMIT; i++) {
        const uint8_t key = g_rand_int_range(random, 0, KEYS);
        const uint8_t length = g_rand_int_range(random, 0, 20);
        const uint8_t end = MIN(key + length, KEYS);
        const int choice = g_rand_int_range(random, 0, 20);
        if (choice == 0) {
            memset(&model->versions[key], 0, (end - key) * sizeof *model->versions);
            if (store != NULL)
                store->erase_range(store, (struct slice){&key, 1}, (struct slice){&end, 1});
        } else if (choice == 1) {
            model->versions[key] = 0;
            if (store != NULL)
                store->erase(store, (struct slice){&key, 1});
        } else {
            put(model, store, key, commit * CHANGES_PER_COMMIT + i);
        }
    }
    put(model, store, KEYS, commit);
}

static void finished(G_GNUC_UNUSED void *unused)
{
    if (--fixture.pending == 0)
        loop_stop(fixture.loop);
}

static void collect(void *context, const struct store_rows *result)
{
    struct model *found = context;
    ASSERT(!result->damaged);
    for (const struct store_row *row = result->rows; row < result->rows + result->count; row++) {
        uint32_t *version = &found->versions[*(const uint8_t *)row->key.data];
        memcpy(version, row->value.data, sizeof *version);
        g_autoptr(GBytes) value = value_of(*version);
        ASSERT(row->value.size == g_bytes_get_size(value) &&
               memcmp(row->value.data, g_bytes_get_data(value, NULL), row->value.size) == 0);
    }
    finished(NULL);
}

static void start_reading(struct model *found)
{
    fixture.pending++;
    fixture.store->scan(fixture.store, (struct slice){0}, (struct slice){"\xff", 1}, SIZE_MAX, collect,
                        found);
}

static bool same(const struct model *left, const struct model *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

/* The witness must tell of any journal: version 0.1.0 would take the bookmark for damage. */
static void inspect_what_was_left(void)
{
    g_autofree char *folder = g_build_filename(fixture.directory, "store", NULL);
    struct bookmark bookmark;
    ASSERT(database_inspect(folder, &(struct witness){0}, &bookmark, NULL));
    if (bookmark.filed.salt == 0)
        return;
    struct witness witness;
    ASSERT(witness_open(&witness, folder, NULL) && witness.journalled);
    witness_close(&witness);
    journal_unsynced = journal_size() > 0;
}

static struct model open_and_check(void)
{
    inspect_what_was_left();
    fixture.loop = loop_new();
    recovering = true;
    rocks_open(&fixture);
    recovering = false;
    ASSERT(count_files(&fixture, "damaged-*") == 0);
    struct model found = {0};
    start_reading(&found);
    loop_run(fixture.loop);
    const uint32_t latest = found.versions[KEYS];
    ASSERT(latest == progress->acknowledged || latest == progress->acknowledged + 1);
    struct model model = {0};
    for (uint32_t commit = 1; commit <= latest; commit++)
        change(&model, NULL, commit);
    ASSERT(same(&found, &model));
    progress->acknowledged = latest;
    return model;
}

/* Now and then a read, which files what waits, runs beside the commit. */
static void commit_next(struct model *model)
{
    const uint32_t commit = progress->acknowledged + 1;
    const struct model before = *model;
    struct model found = {0};
    const bool reads = commit % 67 == 0;
    if (reads)
        start_reading(&found);
    change(model, fixture.store, commit);
    journal_unsynced = true;
    rocks_commit(&fixture);
    ASSERT(!fixture.stopped && !journal_unsynced);
    progress->acknowledged = commit;
    ASSERT(!reads || same(&found, &before) || same(&found, model));
    const uint64_t size = journal_size();
    progress->largest_journal = MAX(progress->largest_journal, size);
}

static void live(void)
{
    alarm(PATIENCE_S);
    struct model model = open_and_check();
    for (unsigned done = 1; done <= life.commits; done++) {
        commit_next(&model);
        resting = done == life.rest_after;
        while (resting && journal_size() > MIB / 2)
            g_usleep(G_USEC_PER_SEC / 20);
    }
    if (life.killed_at_end)
        raise(SIGKILL);
    rocks_close(&fixture);
    ASSERT(count_files(&fixture, "store/JOURNAL-*") == 0);
}

static bool survives(struct life next)
{
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        life = next;
        live();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status == 0;
}

static int set_up(G_GNUC_UNUSED void **state)
{
    fixture.directory = g_dir_make_tmp("tercet-store-XXXXXX", NULL);
    *progress = (struct progress){0};
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state)
{
    rocks_remove_files(&fixture, "*/*");
    rocks_remove_files(&fixture, "*");
    g_autofree char *directory = g_steal_pointer(&fixture.directory);
    return remove(directory);
}

static void test_a_kill_at_any_sync_of_a_first_start_is_harmless(G_GNUC_UNUSED void **state)
{
    unsigned sync = 1;
    for (; !survives((struct life){.fatal_sync = sync}); sync++) {
        assert_true(survives((struct life){.commits = 1}));
        rocks_remove_files(&fixture, "store/*");
        progress->acknowledged = 0;
    }
    assert_true(sync > 10);
}

static void
test_kills_at_any_sync_of_starting_stopping_and_recovering_lose_nothing(G_GNUC_UNUSED void **state)
{
    unsigned sync = 0;
    for (bool survived = false; !survived;) {
        assert_true(survives((struct life){.commits = 1}));
        survived = survives((struct life){.commits = 3, .fatal_sync = ++sync});
        assert_false(survives((struct life){.commits = 3, .killed_at_end = true}));
        survived &= survives((struct life){.commits = 3, .fatal_sync = sync});
    }
    assert_true(survives((struct life){0}));
    assert_true(sync > 10);
}

static void test_kills_while_the_journal_turns_lose_nothing_and_it_stays_small(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20; round++) {
        const unsigned sync = g_rand_int_range(random, 30, 250);
        assert_false(survives((struct life){.commits = sync, .fatal_sync = sync, .slow_tables = round % 3}));
    }
    assert_true(survives((struct life){0}));
    assert_in_range(progress->largest_journal, 2 * TURN_BYTES, JOURNAL_BYTES_MAX);
}

static void test_kills_as_the_journal_shrinks_lose_nothing(G_GNUC_UNUSED void **state)
{
    assert_false(survives(
        (struct life){.commits = 50, .rest_after = 50, .killed_resting = true, .killed_at_end = true}));
    assert_false(survives((struct life){.commits = 40, .rest_after = 40, .killed_at_end = true}));
    assert_false(survives((struct life){.commits = 25, .rest_after = 20, .killed_at_end = true}));
    assert_true(survives((struct life){0}));
}

#define CRASH_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        CRASH_TEST(test_a_kill_at_any_sync_of_a_first_start_is_harmless),
        CRASH_TEST(test_kills_at_any_sync_of_starting_stopping_and_recovering_lose_nothing),
        CRASH_TEST(test_kills_while_the_journal_turns_lose_nothing_and_it_stays_small),
        CRASH_TEST(test_kills_as_the_journal_shrinks_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
