/* The store's contract, and that it gives space back. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/unit/storage-node/rocks_fixture.h"

enum {
    KEYS = 200,
    MIB = 1 << 20,
    PATIENCE_S = 60,
};

static void change_at_random(struct rocks_fixture *fixture, bool *present, GRand *random)
{
    const uint32_t key = g_rand_int_range(random, 0, KEYS);
    const uint32_t end = g_rand_int_range(random, 0, KEYS);
    const int choice = g_rand_int_range(random, 0, 40);
    if (choice == 0) { /* Half of these ranges run backwards, and so are empty. */
        rocks_erase_range(fixture, key, end);
        for (uint32_t each = key; each < end; each++)
            present[each] = false;
    } else if (choice < 5) {
        rocks_erase(fixture, key);
        present[key] = false;
    } else if (choice < 10) {
        rocks_start_commit(fixture);
    } else {
        rocks_put(fixture, key, g_rand_int_range(random, 0, 2000));
        present[key] = true;
    }
}

static void expect_rows(struct rocks_fixture *fixture, const bool *present, size_t page_bytes)
{
    bool found[KEYS] = {0};
    uint32_t next = 0;
    for (bool more = true; more;) {
        const struct rocks_rows page = rocks_scan(fixture, next, KEYS, page_bytes);
        assert_false(page.damaged);
        assert_true(page.numbers->len > 0 || !page.more);
        for (guint i = 0; i < page.numbers->len; i++) {
            const uint32_t number = g_array_index(page.numbers, uint32_t, i);
            assert_in_range(number, next, KEYS - 1);
            found[number] = true;
            next = number + 1;
        }
        more = page.more;
        g_array_unref(page.numbers);
    }
    assert_memory_equal(found, present, sizeof found);
    for (uint32_t key = 0; key < KEYS; key += 17) {
        g_autoptr(GArray) numbers = rocks_get(fixture, key).numbers;
        assert_int_equal(numbers->len, present[key]);
    }
}

static void test_reads_match_a_model_across_restarts(void **state)
{
    struct rocks_fixture *fixture = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    bool present[KEYS] = {0};
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < 100; i++)
            change_at_random(fixture, present, random);
        rocks_commit(fixture);
        for (int restarts = g_rand_int_range(random, -3, 3); restarts > 0; restarts--) {
            rocks_put(fixture, round, 1); /* Never committed. */
            rocks_close(fixture);
            rocks_open(fixture);
        }
        expect_rows(fixture, present, (size_t)round * 1000);
    }
}

static void test_a_scan_stops_at_its_limit(void **state)
{
    struct rocks_fixture *fixture = *state;
    for (uint32_t key = 0; key < 10; key++)
        rocks_put(fixture, key, 96);
    rocks_commit(fixture);
    static const struct {
        uint32_t end;
        uint32_t max_bytes;
        uint32_t count;
        bool more;
    } cases[] = {
        {10, 0, 1, true}, {10, 300, 3, true}, {10, 301, 4, true}, {3, 300, 3, false}, {0, 1, 0, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct rocks_rows rows = rocks_scan(fixture, 0, cases[i].end, cases[i].max_bytes);
        assert_int_equal(rows.numbers->len, cases[i].count);
        assert_int_equal(rows.more, cases[i].more);
        g_array_unref(rows.numbers);
    }
}

/* Under FUSE, as in some containers, the count of blocks lags behind writes. */
static uint64_t disk_bytes(const struct rocks_fixture *fixture)
{
    g_auto(GStrv) paths = rocks_files(fixture, "store/*");
    uint64_t bytes = 0;
    struct stat file;
    for (char **path = paths; *path != NULL; path++)
        bytes += stat(*path, &file) == 0 ? MAX(file.st_size, file.st_blocks * 512) : 0;
    return bytes;
}

static void expect_to_shrink(struct rocks_fixture *fixture)
{
    for (int i = 0; i < PATIENCE_S * 10 && disk_bytes(fixture) > MIB; i++)
        g_usleep(G_USEC_PER_SEC / 10);
    assert_in_range(disk_bytes(fixture), 0, MIB);
    rocks_close(fixture);
    rocks_open(fixture);
    g_autoptr(GArray) numbers = rocks_scan(fixture, 0, KEYS, SIZE_MAX).numbers;
    assert_int_equal(numbers->len, 1);
}

static void fill(struct rocks_fixture *fixture)
{
    for (uint32_t key = 0; key < KEYS; key++)
        rocks_put(fixture, key, 100000);
    rocks_commit(fixture);
    assert_true(disk_bytes(fixture) > (uint64_t)KEYS * 100000);
}

static void erase_all_but_one(struct rocks_fixture *fixture)
{
    rocks_erase_range(fixture, 0, 50);
    rocks_erase_range(fixture, 51, KEYS);
    rocks_commit(fixture);
}

static void test_an_idle_store_gives_back_its_journal(void **state)
{
    fill(*state);
    erase_all_but_one(*state);
    expect_to_shrink(*state);
}

static void test_an_idle_store_gives_back_its_tables_even_after_a_restart(void **state)
{
    fill(*state);
    rocks_close(*state);
    rocks_open(*state);
    erase_all_but_one(*state);
    rocks_close(*state);
    rocks_open(*state);
    expect_to_shrink(*state);
}

static void test_a_failed_write_stops_the_store_and_is_not_damage(void **state)
{
    struct rocks_fixture *fixture = *state;
    rocks_put(fixture, 1, 100);
    rocks_commit(fixture);

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB / 2, usual.rlim_max}), 0);
    rocks_put(fixture, 2, MIB);
    rocks_commit(fixture);
    rocks_close(fixture);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(fixture->stopped && !fixture->stopped_by_damage);
    assert_int_equal(fixture->pending, 1);

    rocks_open(fixture);
    g_autoptr(GArray) numbers = rocks_scan(fixture, 0, KEYS, SIZE_MAX).numbers;
    assert_int_equal(numbers->len, 1);
}

static void test_a_refusal_to_open_names_the_cause(void **state)
{
    struct rocks_fixture *fixture = *state;
    const char *const cases[][2] = {{"", "locked by another process"}, {"lock/below", "Not a directory"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(fixture->directory, cases[i][0], NULL);
        g_autoptr(GError) error = NULL;
        assert_null(rocks_store_open(fixture->loop, path, NULL, NULL, &error));
        assert_non_null(strstr(error->message, path));
        assert_non_null(strstr(error->message, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROCKS_TEST(test_reads_match_a_model_across_restarts),
        ROCKS_TEST(test_a_scan_stops_at_its_limit),
        ROCKS_TEST(test_an_idle_store_gives_back_its_journal),
        ROCKS_TEST(test_an_idle_store_gives_back_its_tables_even_after_a_restart),
        ROCKS_TEST(test_a_failed_write_stops_the_store_and_is_not_damage),
        ROCKS_TEST(test_a_refusal_to_open_names_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
