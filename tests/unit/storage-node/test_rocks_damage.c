/* Whatever happens to its files, a store has every synced row or says that it is damaged. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage-node/rocks/database.h"
#include "tests/unit/storage-node/rocks_fixture.h"

enum {
    ROWS = 9,
    ROW_BYTES = 20,
};

static const char *const vital_files[] = {"store/*.log", "store/MANIFEST-*", "store/*.sst", "store/CURRENT"};

static GBytes *read_file(const char *path)
{
    char *data = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &data, &size, NULL));
    return g_bytes_new_take(data, size);
}

static void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* Leaves the store closed, with rows in two tables and in the log. Returns path -> GBytes. */
static GHashTable *make_image(struct rocks_fixture *fixture)
{
    for (uint32_t row = 0; row < ROWS; row++) {
        if (row > 0 && row % 3 == 0) {
            rocks_close(fixture);
            rocks_open(fixture);
        }
        rocks_put(fixture, row, ROW_BYTES);
        rocks_commit(fixture);
    }
    rocks_close(fixture);
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_auto(GStrv) paths = rocks_files(fixture, "store/*");
    for (char **path = paths; *path != NULL; path++)
        g_hash_table_insert(files, g_strdup(*path), read_file(*path));
    return files;
}

static void restore(struct rocks_fixture *fixture, GHashTable *files)
{
    rocks_remove_files(fixture, "*/*");
    rocks_remove_files(fixture, "damaged-*");
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    for (void *path, *bytes; g_hash_table_iter_next(&each, &path, &bytes);)
        write_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static guint count_files(struct rocks_fixture *fixture, const char *pattern)
{
    g_auto(GStrv) paths = rocks_files(fixture, pattern);
    return g_strv_length(paths);
}

/* Opens the store and reads it. Fails if rows are missing unnoticed. */
static bool damage_is_noticed(struct rocks_fixture *fixture)
{
    const guint tables = count_files(fixture, "store/*.sst");
    const guint logs = count_files(fixture, "store/*.log");
    rocks_open(fixture);
    const struct rocks_rows rows = rocks_scan(fixture, 0, ROWS, SIZE_MAX);
    rocks_close(fixture);
    const bool set_aside = count_files(fixture, "damaged-*") > 0;
    if (set_aside) {
        assert_int_equal(count_files(fixture, "damaged-*/*.sst"), tables);
        assert_int_equal(count_files(fixture, "damaged-*/*.log"), logs);
    }
    if (!rows.damaged)
        assert_int_equal(rows.numbers->len, set_aside ? 0 : ROWS);
    g_array_unref(rows.numbers);
    return set_aside || rows.damaged;
}

static char *first_file(struct rocks_fixture *fixture, const char *pattern)
{
    g_auto(GStrv) paths = rocks_files(fixture, pattern);
    assert_non_null(paths[0]);
    return g_strdup(paths[0]);
}

/* One file of an image, as it is before any damage. */
typedef struct {
    GHashTable *image;
    char *path;
    const uint8_t *bytes;
    size_t size;
} victim;

static void victim_clear(victim *file)
{
    g_hash_table_unref(file->image);
    g_free(file->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(victim, victim_clear)

static victim choose_victim(struct rocks_fixture *fixture, const char *pattern)
{
    victim file = {.image = make_image(fixture)};
    file.path = first_file(fixture, pattern);
    file.bytes = g_bytes_get_data(g_hash_table_lookup(file.image, file.path), &file.size);
    return file;
}

/* Restores the image, with those bits of one byte flipped. */
static void flip(struct rocks_fixture *fixture, const victim *file, size_t at, uint8_t bits)
{
    restore(fixture, file->image);
    g_autofree uint8_t *flipped = g_memdup2(file->bytes, file->size);
    flipped[at] ^= bits;
    write_file(file->path, flipped, file->size);
}

/* Some damage makes RocksDB abort. That may happen once, here, but not at the next start. */
static void open_in_a_child(struct rocks_fixture *fixture)
{
    g_autofree char *folder = g_build_filename(fixture->directory, "store", NULL);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(database_open(folder, NULL) == NULL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
}

/* Flips a bit in every `stride`th byte in turn, and returns the percentage that was noticed. */
static size_t flip_bits(struct rocks_fixture *fixture, const char *pattern, size_t stride)
{
    g_auto(victim) file = choose_victim(fixture, pattern);
    size_t tried = 0;
    size_t noticed = 0;
    for (size_t at = 0; at < file.size; at += stride, tried++) {
        flip(fixture, &file, at, 1 << (tried % 8));
        if (g_str_has_suffix(file.path, ".sst"))
            open_in_a_child(fixture);
        noticed += damage_is_noticed(fixture);
    }
    return 100 * noticed / MAX(tried, 1);
}

static void test_every_flipped_bit_in_the_log_is_noticed(void **state)
{
    assert_int_equal(flip_bits(*state, "store/*.log", 1), 100);
}

/* The rest of a manifest or table, such as padding, does not affect what is read. */
static void test_a_flipped_bit_in_the_manifest_loses_nothing_unnoticed(void **state)
{
    assert_in_range(flip_bits(*state, "store/MANIFEST-*", 5), 90, 100);
}

static void test_a_flipped_bit_in_a_table_loses_nothing_unnoticed(void **state)
{
    assert_in_range(flip_bits(*state, "store/*.sst", 17), 10, 100);
}

static void test_damage_that_makes_rocksdb_abort_is_noticed_at_the_next_start(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_auto(victim) file = choose_victim(fixture, "store/*.sst");
    /* The block of properties, which ends in a count and its flag bit, lies near the end. */
    for (size_t at = file.size - 160; at < file.size - 128; at++) {
        flip(fixture, &file, at, 0x80);
        open_in_a_child(fixture);
        assert_true(damage_is_noticed(fixture));
    }
}

static void test_a_flipped_bit_in_the_name_of_the_manifest_is_noticed(void **state)
{
    assert_int_equal(flip_bits(*state, "store/CURRENT", 1), 100);
}

static void test_a_flipped_bit_in_the_witness_is_harmless(void **state)
{
    assert_int_equal(flip_bits(*state, "store/WITNESS", 3), 0);
}

static void test_a_missing_or_shortened_file_is_noticed(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_autoptr(GHashTable) files = make_image(fixture);
    for (size_t i = 0; i < G_N_ELEMENTS(vital_files); i++) {
        restore(fixture, files);
        g_autofree char *path = first_file(fixture, vital_files[i]);
        assert_int_equal(remove(path), 0);
        assert_true(damage_is_noticed(fixture));
        for (size_t thirds = 0; thirds < 3; thirds++) {
            restore(fixture, files);
            const size_t size = g_bytes_get_size(g_hash_table_lookup(files, path));
            assert_int_equal(truncate(path, (off_t)(size * thirds / 3)), 0);
            assert_true(damage_is_noticed(fixture));
        }
    }
}

static void test_a_record_lost_from_the_middle_of_the_log_is_noticed(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_auto(victim) file = choose_victim(fixture, "store/*.log");
    write_file(file.path, file.bytes + file.size / 3, file.size - file.size / 3);
    assert_true(damage_is_noticed(fixture));
}

static void test_a_torn_write_that_was_never_synced_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_auto(victim) file = choose_victim(fixture, "store/*.log");
    for (size_t torn = 1; torn < file.size / 3; torn += 4) {
        restore(fixture, file.image);
        g_autoptr(GByteArray) log = g_byte_array_append(g_byte_array_new(), file.bytes, file.size);
        g_byte_array_append(log, file.bytes, torn);
        write_file(file.path, log->data, log->len);
        assert_false(damage_is_noticed(fixture));
    }
}

static void test_a_file_that_cannot_be_read_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_autoptr(GHashTable) files = make_image(fixture);
    for (size_t i = 0; i < G_N_ELEMENTS(vital_files); i++) {
        restore(fixture, files);
        g_autofree char *path = first_file(fixture, vital_files[i]);
        assert_int_equal(remove(path), 0);
        assert_int_equal(symlink(path, path), 0); /* Unlike a permission, this stops root too. */
        g_autoptr(GError) error = NULL;
        assert_null(rocks_store_open(fixture->loop, fixture->directory, NULL, NULL, &error));
        assert_int_equal(count_files(fixture, "damaged-*"), 0);
    }
}

static void test_a_condemned_store_calls_back_no_more_and_opens_empty(void **state)
{
    struct rocks_fixture *fixture = *state;
    rocks_put(fixture, 1, ROW_BYTES);
    rocks_start_commit(fixture);
    fixture->store->condemn(fixture->store, "a test says so");
    loop_run(fixture->loop);
    assert_true(fixture->stopped && fixture->stopped_by_damage);
    assert_int_equal(fixture->pending, 1);
    rocks_close(fixture);
    assert_int_equal(count_files(fixture, "damaged-*/CURRENT"), 1);
    rocks_open(fixture);
    g_autoptr(GArray) numbers = rocks_scan(fixture, 0, ROWS, SIZE_MAX).numbers;
    assert_int_equal(numbers->len, 0);
}

static void give_up(void *loop)
{
    loop_stop(loop);
}

static void test_damage_that_a_compaction_finds_stops_an_idle_store(void **state)
{
    struct rocks_fixture *fixture = *state;
    for (uint32_t row = 0; row < 100; row++)
        rocks_put(fixture, row, 50000);
    rocks_commit(fixture);
    rocks_close(fixture);
    rocks_open(fixture);
    g_autofree char *path = first_file(fixture, "store/*.sst");
    FILE *table = fopen(path, "r+");
    assert_int_equal(fseek(table, 4000000, SEEK_SET), 0);
    assert_int_equal(fputc(0, table), 0);
    assert_int_equal(fclose(table), 0);

    rocks_erase_range(fixture, 0, 50);
    rocks_commit(fixture);
    struct timer patience = {0};
    timer_start(loop_env(fixture->loop), &patience, 60000, give_up, fixture->loop);
    if (!fixture->stopped)
        loop_run(fixture->loop);
    timer_stop(loop_env(fixture->loop), &patience);
    assert_true(fixture->stopped && fixture->stopped_by_damage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROCKS_TEST(test_every_flipped_bit_in_the_log_is_noticed),
        ROCKS_TEST(test_a_flipped_bit_in_the_manifest_loses_nothing_unnoticed),
        ROCKS_TEST(test_a_flipped_bit_in_a_table_loses_nothing_unnoticed),
        ROCKS_TEST(test_damage_that_makes_rocksdb_abort_is_noticed_at_the_next_start),
        ROCKS_TEST(test_a_flipped_bit_in_the_name_of_the_manifest_is_noticed),
        ROCKS_TEST(test_a_flipped_bit_in_the_witness_is_harmless),
        ROCKS_TEST(test_a_missing_or_shortened_file_is_noticed),
        ROCKS_TEST(test_a_record_lost_from_the_middle_of_the_log_is_noticed),
        ROCKS_TEST(test_a_torn_write_that_was_never_synced_is_not_damage),
        ROCKS_TEST(test_a_file_that_cannot_be_read_is_not_damage),
        ROCKS_TEST(test_a_condemned_store_calls_back_no_more_and_opens_empty),
        ROCKS_TEST(test_damage_that_a_compaction_finds_stops_an_idle_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
