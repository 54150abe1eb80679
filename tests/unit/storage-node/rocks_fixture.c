#include "tests/unit/storage-node/rocks_fixture.h"

#include <glob.h>
#include <stdio.h>

#include "common/base/log.h"

struct read {
    struct rocks_fixture *fixture;
    struct rocks_rows rows;
};

#define KEY(number) ((struct slice){&(uint32_t){g_htonl(number)}, sizeof(uint32_t)})

static void stopped(void *context, bool damaged, G_GNUC_UNUSED const char *reason)
{
    struct rocks_fixture *fixture = context;
    fixture->stopped = true;
    fixture->stopped_by_damage = damaged;
    loop_stop(fixture->loop);
}

static void finished(void *context)
{
    struct rocks_fixture *fixture = context;
    if (--fixture->pending == 0)
        loop_stop(fixture->loop);
}

static void discard_log(G_GNUC_UNUSED enum log_level level, G_GNUC_UNUSED const char *text)
{
}

int rocks_set_up(void **state)
{
    struct rocks_fixture *fixture = *state = g_new0(struct rocks_fixture, 1);
    log_set_sink(discard_log);
    fixture->loop = loop_new();
    fixture->directory = g_dir_make_tmp("tercet-store-XXXXXX", NULL);
    rocks_open(fixture);
    return 0;
}

int rocks_tear_down(void **state)
{
    struct rocks_fixture *fixture = *state;
    rocks_close(fixture);
    rocks_remove_files(fixture, "*/*");
    rocks_remove_files(fixture, "*");
    const int removed = remove(fixture->directory);
    loop_free(fixture->loop);
    g_free(fixture->directory);
    g_free(fixture);
    return removed;
}

void rocks_open(struct rocks_fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    fixture->rocks = rocks_store_open(fixture->loop, fixture->directory, stopped, fixture, &error);
    assert_string_equal(error == NULL ? "" : error->message, "");
    fixture->store = rocks_store_interface(fixture->rocks);
    fixture->pending = 0;
    fixture->stopped = false;
}

void rocks_close(struct rocks_fixture *fixture)
{
    if (fixture->rocks != NULL)
        assert_true(rocks_store_close(g_steal_pointer(&fixture->rocks), NULL));
}

char *rocks_value(uint32_t number, size_t size)
{
    return g_strnfill(size, (char)(1 + number % 100));
}

void rocks_put(struct rocks_fixture *fixture, uint32_t number, size_t size)
{
    g_autofree char *value = rocks_value(number, size);
    fixture->store->put(fixture->store, KEY(number), (struct slice){value, size});
}

void rocks_erase(struct rocks_fixture *fixture, uint32_t number)
{
    fixture->store->erase(fixture->store, KEY(number));
}

void rocks_erase_range(struct rocks_fixture *fixture, uint32_t first, uint32_t end)
{
    fixture->store->erase_range(fixture->store, first == 0 ? (struct slice){0} : KEY(first), KEY(end));
}

void rocks_start_commit(struct rocks_fixture *fixture)
{
    fixture->pending++;
    fixture->store->commit(fixture->store, finished, fixture);
}

void rocks_commit(struct rocks_fixture *fixture)
{
    rocks_start_commit(fixture);
    loop_run(fixture->loop);
}

static void collect(void *context, const struct store_rows *result)
{
    struct read *read = context;
    read->rows =
        (struct rocks_rows){g_array_new(false, false, sizeof(uint32_t)), result->more, result->damaged};
    for (size_t i = 0; i < result->count; i++) {
        const struct store_row *row = &result->rows[i];
        uint32_t number;
        assert_int_equal(row->key.size, sizeof number);
        memcpy(&number, row->key.data, sizeof number);
        number = g_ntohl(number);
        g_autofree char *value = rocks_value(number, row->value.size);
        assert_true(memcmp(row->value.data, value, row->value.size) == 0);
        g_array_append_val(read->rows.numbers, number);
    }
    loop_stop(read->fixture->loop);
}

struct rocks_rows rocks_get(struct rocks_fixture *fixture, uint32_t number)
{
    struct read read = {.fixture = fixture};
    fixture->store->get(fixture->store, KEY(number), collect, &read);
    loop_run(fixture->loop);
    assert_false(fixture->stopped);
    return read.rows;
}

struct rocks_rows rocks_scan(struct rocks_fixture *fixture, uint32_t first, uint32_t end, size_t max_bytes)
{
    struct read read = {.fixture = fixture};
    fixture->store->scan(fixture->store, first == 0 ? (struct slice){0} : KEY(first), KEY(end), max_bytes,
                         collect, &read);
    loop_run(fixture->loop);
    assert_false(fixture->stopped);
    return read.rows;
}

GStrv rocks_files(const struct rocks_fixture *fixture, const char *pattern)
{
    g_autofree char *path = g_build_filename(fixture->directory, pattern, NULL);
    glob_t found = {0};
    GStrv paths = glob(path, 0, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : g_new0(char *, 1);
    globfree(&found);
    return paths;
}

void rocks_remove_files(const struct rocks_fixture *fixture, const char *pattern)
{
    g_auto(GStrv) paths = rocks_files(fixture, pattern);
    for (char **path = paths; *path != NULL; path++)
        assert_int_equal(remove(*path), 0);
}
