/* The parts of the store that lie between a commit and a table. */
#include <unistd.h>

#include "storage-node/rocks/changes.h"
#include "storage-node/rocks/damage.h"
#include "storage-node/rocks/upkeep.h"
#include "tests/unit/storage-node/rocks_image.h"

enum {
    BLOCK_BYTES = 4096,
    HEADER_BYTES = 32,
    MIB = 1 << 20,
};

#define TEXT(text) ((struct slice){text, sizeof(text) - 1})

static char *closed_folder(struct rocks_fixture *fixture)
{
    rocks_close(fixture);
    return first_file(fixture, "store");
}

static void write_journal(const char *folder, uint64_t salt, GBytes *record, int copies)
{
    struct journal *journal = journal_create(folder, (struct journal_mark){.salt = salt}, NULL);
    for (int i = 0; i < copies; i++)
        assert_true(journal_append(journal, record, NULL));
    journal_close(journal);
}

static guint count_records(const char *folder, uint64_t salt)
{
    g_autoptr(GPtrArray) records = journal_read(folder, (struct journal_mark){.salt = salt}, 0, NULL);
    assert_non_null(records);
    return records->len;
}

/* The message is a whole journal, with each record at the start of a block. Only its salt is wrong. */
static void test_a_message_that_imitates_records_is_not_replayed(void **state)
{
    g_autofree char *folder = closed_folder(*state);
    g_autoptr(GBytes) small = g_bytes_new_static("x", 1);
    write_journal(folder, 1, small, 3);
    g_autofree char *path = first_file(*state, "store/JOURNAL-0");
    g_autoptr(GBytes) whole = read_file(path);
    g_autoptr(GBytes) imitation =
        g_bytes_new_from_bytes(whole, HEADER_BYTES, g_bytes_get_size(whole) - HEADER_BYTES);
    write_journal(folder, 1, imitation, 1);
    assert_int_equal(count_records(folder, 1), 3);
    write_journal(folder, 3, imitation, 1);
    assert_int_equal(count_records(folder, 3), 1);
}

static void test_each_start_has_a_salt_of_its_own(void **state)
{
    g_autofree char *folder = closed_folder(*state);
    struct bookmark bookmarks[2];
    for (int i = 0; i < 2; i++) {
        files_close(files_open(folder, NULL));
        assert_true(database_inspect(folder, &(struct witness){0}, &bookmarks[i], NULL));
    }
    assert_int_not_equal(bookmarks[0].filed.salt, bookmarks[1].filed.salt);
}

static void commit(struct files *files, struct change change)
{
    GByteArray *changes = g_byte_array_new();
    changes_add(changes, change);
    assert_true(files_commit(files, g_byte_array_free_to_bytes(changes), NULL));
}

static uint64_t table_bytes(const struct files *files)
{
    return database_figure(files->database, "rocksdb.live-sst-files-size");
}

/* Flushes a large put of "b" while a later commit, which erases a range, still waits. */
static uint64_t flush_before_erasing(const char *folder, struct slice first, struct slice end)
{
    struct files *files = files_open(folder, NULL);
    g_autofree char *value = g_malloc0(MIB);
    commit(files, (struct change){CHANGE_PUT, TEXT("b"), {value, MIB}});
    commit(files, (struct change){CHANGE_ERASE_RANGE, first, end});
    assert_true(tray_file(files->tray, BLOCK_BYTES, NULL) && database_flush(files->database, NULL));
    assert_int_equal(tray_bytes(files->tray), BLOCK_BYTES);
    const uint64_t bytes = table_bytes(files);
    files_close(files);
    return bytes;
}

static void test_a_put_that_is_erased_later_never_reaches_a_table(void **state)
{
    g_autofree char *folder = closed_folder(*state);
    const struct {
        struct slice first;
        struct slice end;
        bool filed;
    } cases[] = {{TEXT("a"), TEXT("c"), false},
                 {TEXT("b"), TEXT("b\0"), false},
                 {TEXT("a"), TEXT("b"), true},
                 {TEXT("b\0"), TEXT("c"), true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rocks_remove_files(*state, "store/*");
        assert_int_equal(flush_before_erasing(folder, cases[i].first, cases[i].end) > MIB, cases[i].filed);
    }
}

/* A power cut can leave the witness behind, and then the record's loss looks like a torn write. */
static void test_losing_the_erase_that_stood_for_a_put_is_damage(void **state)
{
    g_autofree char *folder = closed_folder(*state);
    flush_before_erasing(folder, TEXT("a"), TEXT("c"));
    rocks_remove_files(*state, "store/WITNESS");
    g_autofree char *path = first_file(*state, "store/JOURNAL-0");
    assert_int_equal(truncate(path, MIB + BLOCK_BYTES), 0);
    g_autoptr(GError) error = NULL;
    assert_null(files_open(folder, &error));
    assert_int_equal(error->domain, STORE_DAMAGE);
}

/* A store with no threads, whose upkeep runs when the test says so. */
struct kept_store {
    struct data_directory directory;
    struct files *files;
    struct upkeep *upkeep;
};

static void open_kept(struct kept_store *store, struct rocks_fixture *fixture)
{
    rocks_close(fixture);
    assert_true(data_directory_init(&store->directory, fixture->directory, NULL));
    store->files = files_open(store->directory.store_path, NULL);
    store->upkeep = upkeep_new(store->files, &store->directory);
}

static void close_kept(struct kept_store *store)
{
    upkeep_free(store->upkeep);
    files_close(store->files);
    data_directory_fini(&store->directory);
}

static void test_a_trickle_does_not_make_a_table_each_round(void **state)
{
    struct kept_store store;
    open_kept(&store, *state);
    const uint64_t before = table_bytes(store.files);
    for (int i = 0; i < MIB / BLOCK_BYTES; i++)
        commit(store.files, (struct change){CHANGE_PUT, TEXT("key"), TEXT("value")});
    for (int round = 0; round < 2; round++) {
        assert_true(upkeep_run(store.upkeep, BLOCK_BYTES, NULL));
        g_usleep(UPKEEP_INTERVAL_MS * G_TIME_SPAN_MILLISECOND);
    }
    assert_int_equal(table_bytes(store.files), before);
    close_kept(&store);
}

static void test_a_busy_store_reuses_its_journal_and_files_nothing_that_is_erased_soon(void **state)
{
    struct kept_store store;
    open_kept(&store, *state);
    struct files *files = store.files;
    g_autofree char *value = g_malloc0(MIB);
    for (uint32_t number = 1; number <= 4 * UPKEEP_TURN_BYTES / MIB; number++) {
        const struct slice key = {&(uint32_t){g_htonl(number)}, sizeof number};
        commit(files, (struct change){CHANGE_PUT, key, {value, MIB}});
        commit(files, (struct change){CHANGE_ERASE_RANGE, TEXT("\0"), key});
        assert_true(upkeep_run(store.upkeep, MIB, NULL));
        assert_in_range(journal_bytes(files->journal), 0, 3 * UPKEEP_TURN_BYTES + 6 * MIB);
        assert_in_range(table_bytes(files), 0, 4 * MIB);
    }
    close_kept(&store);
}

static void set_compaction_threads(int count)
{
    rocksdb_env_t *env = rocksdb_create_default_env();
    rocksdb_env_set_background_threads(env, count);
    rocksdb_env_destroy(env);
}

static void *resume_compactions(G_GNUC_UNUSED void *unused)
{
    g_usleep(G_USEC_PER_SEC / 2);
    set_compaction_threads(2);
    return NULL;
}

static void test_a_flush_waits_while_rocksdb_holds_writes_back(void **state)
{
    g_autofree char *folder = closed_folder(*state);
    rocks_remove_files(*state, "store/*");
    struct files *files = files_open(folder, NULL);
    set_compaction_threads(0);
    g_usleep(G_USEC_PER_SEC / 2); /* They end when they next wake. */
    const char *const names[] = {"level0_file_num_compaction_trigger", "level0_slowdown_writes_trigger",
                                 "level0_stop_writes_trigger"};
    char *cause = NULL;
    rocksdb_set_options(files->database->rocks, 3, names, (const char *const[]){"1", "1", "1"}, &cause);
    const bool held_back = database_figure(files->database, "rocksdb.is-write-stopped");
    GThread *resumer = g_thread_new("resumer", resume_compactions, NULL);
    const bool started = database_start_flush(files->database, NULL);
    g_thread_join(resumer);
    files_close(files);
    assert_true(cause == NULL && held_back && started);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROCKS_TEST(test_a_message_that_imitates_records_is_not_replayed),
        ROCKS_TEST(test_each_start_has_a_salt_of_its_own),
        ROCKS_TEST(test_a_put_that_is_erased_later_never_reaches_a_table),
        ROCKS_TEST(test_losing_the_erase_that_stood_for_a_put_is_damage),
        ROCKS_TEST(test_a_trickle_does_not_make_a_table_each_round),
        ROCKS_TEST(test_a_busy_store_reuses_its_journal_and_files_nothing_that_is_erased_soon),
        ROCKS_TEST(test_a_flush_waits_while_rocksdb_holds_writes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
