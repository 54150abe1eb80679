#include "tests/unit/storage-node/rocks_image.h"

#include <stdio.h>

GBytes *read_file(const char *path)
{
    char *data = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &data, &size, NULL))
        fail_msg("cannot read %s", path);
    return g_bytes_new_take(data, size);
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void flip_in_file(const char *path, size_t offset, uint8_t bits)
{
    size_t size = 0;
    g_autofree uint8_t *bytes = g_bytes_unref_to_data(read_file(path), &size);
    assert_in_range(offset, 0, size - 1);
    bytes[offset] ^= bits;
    write_file(path, bytes, size);
}

guint count_files(const struct rocks_fixture *fixture, const char *pattern)
{
    g_auto(GStrv) paths = rocks_files(fixture, pattern);
    return g_strv_length(paths);
}

char *first_file(const struct rocks_fixture *fixture, const char *pattern)
{
    g_auto(GStrv) paths = rocks_files(fixture, pattern);
    assert_non_null(paths[0]);
    return g_strdup(paths[0]);
}

GHashTable *image_take(const struct rocks_fixture *fixture)
{
    GHashTable *image = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_auto(GStrv) paths = rocks_files(fixture, "store/*");
    for (char **path = paths; *path != NULL; path++)
        g_hash_table_insert(image, g_strdup(*path), read_file(*path));
    return image;
}

void image_restore(const struct rocks_fixture *fixture, GHashTable *image)
{
    rocks_remove_files(fixture, "*/*");
    rocks_remove_files(fixture, "damaged-*");
    GHashTableIter each;
    g_hash_table_iter_init(&each, image);
    for (void *path, *bytes; g_hash_table_iter_next(&each, &path, &bytes);)
        write_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void image_expect_in(GHashTable *image, const char *folder)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, image);
    for (void *path, *bytes; g_hash_table_iter_next(&each, &path, &bytes);) {
        g_autofree char *kept_path = g_strconcat(folder, strrchr(path, '/'), NULL);
        g_autoptr(GBytes) kept = read_file(kept_path);
        assert_true(g_bytes_equal(kept, bytes));
    }
}

bool image_is_set_aside(const struct rocks_fixture *fixture, GHashTable *image)
{
    g_auto(GStrv) folders = rocks_files(fixture, "damaged-*");
    if (folders[0] == NULL)
        return false;
    image_expect_in(image, folders[0]);
    /* A witness that is missing is made again, empty. */
    g_autofree char *witness = g_build_filename(fixture->directory, "store/WITNESS", NULL);
    assert_int_equal(count_files(fixture, "damaged-*/*"),
                     g_hash_table_size(image) + !g_hash_table_contains(image, witness));
    return true;
}
