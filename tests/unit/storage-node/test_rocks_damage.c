/* Whatever happens to its files, a store has every synced row or says that it is damaged. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/logic/placement.h"
#include "storage-node/rocks/files.h"
#include "tests/unit/storage-node/rocks_image.h"

enum {
    ROWS = 9,
    ROW_BYTES = 20,
    BLOCK_BYTES = 4096,
    RECORD_BYTES = 32 + 12 + 4 + ROW_BYTES, /* The record's header, the change's, the key and the value. */
};

/* Each of these leaves the store closed, and returns an image with all the rows. */
typedef GHashTable *image_maker(struct rocks_fixture *fixture);

static void commit_rows(struct rocks_fixture *fixture, uint32_t first, uint32_t end)
{
    for (uint32_t row = first; row < end; row++) {
        rocks_put(fixture, row, ROW_BYTES);
        rocks_commit(fixture);
    }
}

/* Leaves the store closed, with one table, so that no compaction starts while a test has it open. */
static void put_in_a_table(struct rocks_fixture *fixture, uint32_t rows)
{
    commit_rows(fixture, 0, rows);
    rocks_close(fixture);
    g_autofree char *folder = first_file(fixture, "store");
    struct database *database = database_open(folder, NULL);
    rocksdb_compact_range(database->rocks, NULL, 0, NULL, 0);
    database_close(database);
}

/* The last three rows are in the journal. */
static GHashTable *killed(struct rocks_fixture *fixture)
{
    put_in_a_table(fixture, ROWS - 3);
    rocks_open(fixture);
    commit_rows(fixture, ROWS - 3, ROWS);
    GHashTable *image = image_take(fixture);
    rocks_close(fixture);
    return image;
}

/* Killed again, just after it has moved the journal into a table. */
static GHashTable *recovered(struct rocks_fixture *fixture)
{
    g_autoptr(GHashTable) first = killed(fixture);
    image_restore(fixture, first);
    rocks_open(fixture);
    GHashTable *image = image_take(fixture);
    rocks_close(fixture);
    return image;
}

static GHashTable *stopped(struct rocks_fixture *fixture)
{
    commit_rows(fixture, 0, ROWS);
    rocks_close(fixture);
    return image_take(fixture);
}

static void write_short_witness(struct rocks_fixture *fixture, uint64_t format, uint64_t sequence)
{
    uint64_t fields[] = {GUINT64_TO_LE(format), GUINT64_TO_LE(sequence), 0, 0};
    fields[3] = GUINT64_TO_LE(content_checksum(fields, 3 * sizeof *fields));
    g_autofree char *path = g_build_filename(fixture->directory, "store/WITNESS", NULL);
    write_file(path, fields, sizeof fields);
}

static rocksdb_t *open_bare(struct rocks_fixture *fixture)
{
    g_autofree char *folder = g_build_filename(fixture->directory, "store", NULL);
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_uint64add_merge_operator(options);
    rocksdb_options_set_info_log_level(options, 3);
    char *cause = NULL;
    rocksdb_t *rocks = rocksdb_open(options, folder, &cause);
    rocksdb_options_destroy(options);
    assert_null(cause);
    return rocks;
}

static void write_bare(rocksdb_t *rocks, rocksdb_writebatch_t *batch)
{
    rocksdb_writeoptions_t *options = rocksdb_writeoptions_create();
    char *cause = NULL;
    rocksdb_write(rocks, options, batch, &cause);
    assert_null(cause);
    rocksdb_writeoptions_destroy(options);
    rocksdb_writebatch_destroy(batch);
}

/* The last three rows are in RocksDB's log, as version 0.1.0 writes them. */
static GHashTable *logged(struct rocks_fixture *fixture)
{
    put_in_a_table(fixture, ROWS - 3);
    rocksdb_t *rocks = open_bare(fixture);
    for (uint32_t row = ROWS - 3; row < ROWS; row++) {
        rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
        g_autofree char *value = rocks_value(row, ROW_BYTES);
        rocksdb_writebatch_put(batch, (const char *)&(uint32_t){g_htonl(row)}, sizeof row, value, ROW_BYTES);
        rocksdb_writebatch_merge(batch, "", 0, (const char *)&(uint64_t){GUINT64_TO_LE(2)}, sizeof(uint64_t));
        write_bare(rocks, batch);
    }
    write_short_witness(fixture, 1, rocksdb_get_latest_sequence_number(rocks));
    rocksdb_close(rocks);
    return image_take(fixture);
}

static GHashTable *make_image(struct rocks_fixture *fixture, image_maker *make)
{
    rocks_close(fixture);
    rocks_remove_files(fixture, "*/*");
    rocks_remove_files(fixture, "damaged-*");
    rocks_open(fixture);
    GHashTable *image = make(fixture);
    image_restore(fixture, image);
    return image;
}

/* Of the files that match, the largest: a table may hold only a bookmark. */
static char *largest_file(struct rocks_fixture *fixture, const char *pattern)
{
    g_auto(GStrv) paths = rocks_files(fixture, pattern);
    const char *largest = NULL;
    size_t size = 0;
    for (char **path = paths; *path != NULL; path++) {
        g_autoptr(GBytes) bytes = read_file(*path);
        if (g_bytes_get_size(bytes) > size) {
            largest = *path;
            size = g_bytes_get_size(bytes);
        }
    }
    assert_non_null(largest);
    return g_strdup(largest);
}

static const struct {
    image_maker *make;
    const char *pattern;
} vital_files[] = {
    {killed, "store/JOURNAL-0"}, {killed, "store/MANIFEST-*"},  {killed, "store/*.sst"},
    {killed, "store/CURRENT"},   {stopped, "store/MANIFEST-*"}, {stopped, "store/*.sst"},
    {stopped, "store/CURRENT"},  {logged, "store/*.log"},       {logged, "store/MANIFEST-*"},
};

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

static victim choose_victim(struct rocks_fixture *fixture, image_maker *make, const char *pattern)
{
    victim file = {.image = make_image(fixture, make)};
    file.path = largest_file(fixture, pattern);
    file.bytes = g_bytes_get_data(g_hash_table_lookup(file.image, file.path), &file.size);
    return file;
}

/* Opens the store and reads it. Fails if rows are missing unnoticed. */
static bool damage_is_noticed(struct rocks_fixture *fixture)
{
    g_autoptr(GHashTable) before = image_take(fixture);
    rocks_open(fixture);
    const struct rocks_rows rows = rocks_scan(fixture, 0, ROWS, SIZE_MAX);
    rocks_close(fixture);
    const bool set_aside = image_is_set_aside(fixture, before);
    if (!rows.damaged)
        assert_int_equal(rows.numbers->len, set_aside ? 0 : ROWS);
    g_array_unref(rows.numbers);
    return set_aside || rows.damaged;
}

/* Some damage makes RocksDB abort. That may happen once, here, but not at the next start. */
static void inspect_in_a_child(struct rocks_fixture *fixture)
{
    g_autofree char *folder = g_build_filename(fixture->directory, "store", NULL);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(database_inspect(folder, &(struct witness){0}, &(struct bookmark){0}, NULL));
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
}

/* Flips a bit in every `stride`th byte in turn, and returns the percentage that was noticed. */
static size_t flip_bits(struct rocks_fixture *fixture, image_maker *make, const char *pattern, size_t stride)
{
    g_auto(victim) file = choose_victim(fixture, make, pattern);
    size_t tried = 0;
    size_t noticed = 0;
    for (size_t at = 0; at < file.size; at += stride, tried++) {
        image_restore(fixture, file.image);
        flip_in_file(file.path, at, 1 << (tried % 8));
        if (g_str_has_suffix(file.path, ".sst"))
            inspect_in_a_child(fixture);
        noticed += damage_is_noticed(fixture);
    }
    return 100 * noticed / MAX(tried, 1);
}

static void test_every_flipped_bit_in_a_record_of_the_journal_is_noticed(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_autoptr(GHashTable) image = killed(fixture);
    g_autofree char *path = g_build_filename(fixture->directory, "store/JOURNAL-0", NULL);
    for (size_t record = 0; record < 3; record++) {
        for (size_t at = 0; at <= RECORD_BYTES; at++) { /* The last is padding. */
            image_restore(fixture, image);
            flip_in_file(path, record * BLOCK_BYTES + at, 1 << ((record + at) % 8));
            assert_int_equal(damage_is_noticed(fixture), at < RECORD_BYTES);
        }
    }
}

static void test_every_flipped_bit_in_the_log_is_noticed(void **state)
{
    assert_int_equal(flip_bits(*state, logged, "store/*.log", 1), 100);
}

/* The rest of a manifest or table, such as padding, does not affect what is read. */
static void test_a_flipped_bit_in_the_manifest_loses_nothing_unnoticed(void **state)
{
    assert_in_range(flip_bits(*state, killed, "store/MANIFEST-*", 5), 90, 100);
}

static void test_a_flipped_bit_in_a_table_loses_nothing_unnoticed(void **state)
{
    assert_in_range(flip_bits(*state, killed, "store/*.sst", 17), 10, 100);
}

static void test_damage_that_makes_rocksdb_abort_is_noticed_at_the_next_start(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_auto(victim) file = choose_victim(fixture, killed, "store/*.sst");
    /* The block of properties, which ends in a count and its flag bit, lies near the end. */
    for (size_t at = file.size - 160; at < file.size - 128; at++) {
        image_restore(fixture, file.image);
        flip_in_file(file.path, at, 0x80);
        inspect_in_a_child(fixture);
        assert_true(damage_is_noticed(fixture));
    }
}

static void test_a_flipped_bit_in_the_name_of_the_manifest_is_noticed(void **state)
{
    assert_int_equal(flip_bits(*state, killed, "store/CURRENT", 1), 100);
}

static void test_a_flipped_bit_in_the_witness_is_harmless(void **state)
{
    assert_int_equal(flip_bits(*state, killed, "store/WITNESS", 3), 0);
}

static void test_a_missing_or_shortened_file_is_noticed(void **state)
{
    struct rocks_fixture *fixture = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(vital_files); i++) {
        g_auto(victim) file = choose_victim(fixture, vital_files[i].make, vital_files[i].pattern);
        if (strstr(file.path, "JOURNAL") != NULL)
            file.size = 2 * BLOCK_BYTES + RECORD_BYTES; /* Zeros follow. */
        assert_int_equal(remove(file.path), 0);
        assert_true(damage_is_noticed(fixture));
        for (size_t thirds = 0; thirds < 3; thirds++) {
            image_restore(fixture, file.image);
            assert_int_equal(truncate(file.path, (off_t)(file.size * thirds / 3)), 0);
            assert_true(damage_is_noticed(fixture));
        }
    }
}

/* RocksDB takes any cut for a torn write. Only the last record, which names no table, may go unnoticed. */
static void test_a_manifest_that_is_cut_near_its_end_loses_nothing_unnoticed(void **state)
{
    struct rocks_fixture *fixture = *state;
    image_maker *const makers[] = {killed, stopped, recovered};
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        g_auto(victim) file = choose_victim(fixture, makers[i], "store/MANIFEST-*");
        for (size_t lost = 1; lost < 150; lost += 12) {
            image_restore(fixture, file.image);
            assert_int_equal(truncate(file.path, (off_t)(file.size - lost)), 0);
            assert_true(damage_is_noticed(fixture) || lost < 30);
        }
    }
}

static void test_a_record_lost_from_the_middle_of_the_log_is_noticed(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_auto(victim) file = choose_victim(fixture, logged, "store/*.log");
    write_file(file.path, file.bytes + file.size / 3, file.size - file.size / 3);
    assert_true(damage_is_noticed(fixture));
}

static void test_a_record_lost_from_the_middle_of_the_journal_is_noticed_with_no_witness(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_autoptr(GHashTable) image = make_image(fixture, killed);
    g_autofree char *path = first_file(fixture, "store/JOURNAL-0");
    rocks_remove_files(fixture, "store/WITNESS");
    assert_false(damage_is_noticed(fixture));
    image_restore(fixture, image);
    rocks_remove_files(fixture, "store/WITNESS");
    flip_in_file(path, BLOCK_BYTES, 1);
    assert_true(damage_is_noticed(fixture));
}

static void test_a_torn_write_to_the_log_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_auto(victim) file = choose_victim(fixture, logged, "store/*.log");
    for (size_t torn = 1; torn < file.size / 3; torn += 4) {
        image_restore(fixture, file.image);
        g_autoptr(GByteArray) log = g_byte_array_append(g_byte_array_new(), file.bytes, file.size);
        g_byte_array_append(log, file.bytes, torn);
        write_file(file.path, log->data, log->len);
        assert_false(damage_is_noticed(fixture));
    }
}

/* The torn commit would erase a row. Any one of its blocks may be the one that is missing. */
static void test_a_torn_write_to_the_journal_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    commit_rows(fixture, 0, ROWS);
    g_autoptr(GHashTable) image = image_take(fixture);
    rocks_erase(fixture, 0);
    rocks_put(fixture, ROWS, (size_t)3 * BLOCK_BYTES);
    rocks_commit(fixture);
    g_autofree char *path = first_file(fixture, "store/JOURNAL-0");
    g_autoptr(GBytes) later = read_file(path);
    rocks_close(fixture);
    const size_t size = g_bytes_get_size(later);
    for (size_t block = ROWS; block < ROWS + 4; block++) {
        g_autofree uint8_t *torn = g_memdup2(g_bytes_get_data(later, NULL), size);
        image_restore(fixture, image);
        write_file(path, torn, block * BLOCK_BYTES + 8);
        assert_false(damage_is_noticed(fixture));
        image_restore(fixture, image);
        memset(torn + block * BLOCK_BYTES, 0, BLOCK_BYTES);
        write_file(path, torn, size);
        assert_false(damage_is_noticed(fixture));
    }
}

static void test_a_file_that_cannot_be_read_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(vital_files); i++) {
        g_auto(victim) file = choose_victim(fixture, vital_files[i].make, vital_files[i].pattern);
        assert_int_equal(remove(file.path), 0);
        assert_int_equal(symlink(file.path, file.path), 0); /* Unlike a permission, this stops root too. */
        g_autoptr(GError) error = NULL;
        assert_null(rocks_store_open(fixture->loop, fixture->directory, NULL, NULL, &error));
        assert_int_equal(count_files(fixture, "damaged-*"), 0);
    }
}

static void expect_format_3_to_be_refused(struct rocks_fixture *fixture)
{
    g_autoptr(GHashTable) before = image_take(fixture);
    g_autoptr(GError) error = NULL;
    assert_null(rocks_store_open(fixture->loop, fixture->directory, NULL, NULL, &error));
    assert_non_null(strstr(error->message, "it has format 3, and this version of Tercet knows only"));
    g_autofree char *folder = first_file(fixture, "store");
    image_expect_in(before, folder);
}

static void test_an_unknown_format_is_refused_and_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_autoptr(GHashTable) image = stopped(fixture);
    write_short_witness(fixture, 3, 0);
    expect_format_3_to_be_refused(fixture);

    image_restore(fixture, image);
    rocksdb_t *rocks = open_bare(fixture);
    rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
    const uint64_t bookmark[] = {0, GUINT64_TO_LE(3)};
    rocksdb_writebatch_put(batch, "", 0, (const char *)bookmark, sizeof bookmark);
    write_bare(rocks, batch);
    rocksdb_close(rocks);
    expect_format_3_to_be_refused(fixture);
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
    g_autofree char *path = largest_file(fixture, "store/*.sst");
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
        ROCKS_TEST(test_every_flipped_bit_in_a_record_of_the_journal_is_noticed),
        ROCKS_TEST(test_every_flipped_bit_in_the_log_is_noticed),
        ROCKS_TEST(test_a_flipped_bit_in_the_manifest_loses_nothing_unnoticed),
        ROCKS_TEST(test_a_flipped_bit_in_a_table_loses_nothing_unnoticed),
        ROCKS_TEST(test_damage_that_makes_rocksdb_abort_is_noticed_at_the_next_start),
        ROCKS_TEST(test_a_flipped_bit_in_the_name_of_the_manifest_is_noticed),
        ROCKS_TEST(test_a_flipped_bit_in_the_witness_is_harmless),
        ROCKS_TEST(test_a_missing_or_shortened_file_is_noticed),
        ROCKS_TEST(test_a_manifest_that_is_cut_near_its_end_loses_nothing_unnoticed),
        ROCKS_TEST(test_a_record_lost_from_the_middle_of_the_log_is_noticed),
        ROCKS_TEST(test_a_record_lost_from_the_middle_of_the_journal_is_noticed_with_no_witness),
        ROCKS_TEST(test_a_torn_write_to_the_log_is_not_damage),
        ROCKS_TEST(test_a_torn_write_to_the_journal_is_not_damage),
        ROCKS_TEST(test_an_unknown_format_is_refused_and_is_not_damage),
        ROCKS_TEST(test_a_file_that_cannot_be_read_is_not_damage),
        ROCKS_TEST(test_a_condemned_store_calls_back_no_more_and_opens_empty),
        ROCKS_TEST(test_damage_that_a_compaction_finds_stops_an_idle_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
