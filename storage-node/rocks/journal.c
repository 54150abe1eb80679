#include "storage-node/rocks/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/base/check.h"
#include "common/base/error.h"
#include "common/base/order.h"
#include "storage-node/rocks/damage.h"
#include "storage-node/rocks/data_directory.h"

enum {
    FILES = 2,
    BLOCK_BYTES = 4096,
    /* A file doubles, by at most this. Its zeros are written, since a sync into a hole is as slow as an
     * append. */
    GROWTH_BYTES_MAX = 1 << 20,
    STAGE_BYTES = 2 << 20, /* One huge page, which the disk takes as one piece. */
};

/* Little-endian. The record's bytes follow, and then zeros to the end of a block. */
struct header {
    uint64_t salt;
    uint64_t number;
    uint64_t size;
    uint64_t checksum;
};

struct file {
    int descriptor;
    uint64_t size;
    uint64_t last; /* Its last record that the tables may lack, or 0. */
};

struct journal {
    struct journal_mark mark;
    struct file current;
    struct file spare;
    uint64_t offset;
    char *stage; /* Bytes on their way to `offset`, aligned for a direct write. */
    size_t staged;
};

static char *path_of(const char *folder, int file)
{
    return g_strdup_printf("%s/JOURNAL-%d", folder, file);
}

static struct header header_of(struct journal_mark mark, const void *data, size_t size)
{
    return (struct header){.salt = GUINT64_TO_LE(mark.salt),
                           .number = GUINT64_TO_LE(mark.number),
                           .size = GUINT64_TO_LE(size),
                           .checksum = GUINT64_TO_LE(XXH3_64bits_withSeed(data, size, mark.number))};
}

/* Looks at every block, so that a record after a damaged one is found too. */
static void find_records(GBytes *file, struct journal_mark filed, GTree *records)
{
    size_t end = 0;
    const char *bytes = g_bytes_get_data(file, &end);
    for (size_t at = 0; at + sizeof(struct header) <= end; at += BLOCK_BYTES) {
        struct header found;
        memcpy(&found, bytes + at, sizeof found);
        const struct journal_mark mark = {GUINT64_FROM_LE(found.salt), GUINT64_FROM_LE(found.number)};
        const uint64_t size = GUINT64_FROM_LE(found.size);
        const size_t start = at + sizeof found;
        if (mark.salt == filed.salt && mark.number > filed.number && size <= end - start &&
            found.checksum == header_of(mark, bytes + start, size).checksum)
            g_tree_insert(records, g_memdup2(&mark.number, sizeof mark.number),
                          g_bytes_new_from_bytes(file, start, size));
    }
}

static bool fail(const char *action, GError **error)
{
    return FAIL(error, "cannot %s the journal: %s", action, g_strerror(errno));
}

/* A process that was killed may have left a record unsynced, and filing will now rely on it. */
static bool read_file(const char *path, struct journal_mark filed, GTree *records, GError **error)
{
    if (!sync_path(path))
        return errno == ENOENT || fail("read", error);
    char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return false;
    g_autoptr(GBytes) file = g_bytes_new_take(bytes, size);
    find_records(file, filed, records);
    return true;
}

GPtrArray *journal_read(const char *folder, struct journal_mark filed, uint64_t synced, GError **error)
{
    g_autoptr(GTree) found = g_tree_new_full(order_numbers, NULL, g_free, (GDestroyNotify)g_bytes_unref);
    for (int file = 0; file < FILES && filed.salt != 0; file++) {
        g_autofree char *path = path_of(folder, file);
        if (!read_file(path, filed, found, error))
            return NULL;
    }
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    uint64_t next = filed.number + 1;
    for (GBytes *record; (record = g_tree_lookup(found, &next)) != NULL; next++)
        g_ptr_array_add(records, g_bytes_ref(record));
    if (filed.salt == 0 || (next > synced && records->len == (guint)g_tree_nnodes(found)))
        return g_steal_pointer(&records);
    g_set_error(error, STORE_DAMAGE, G_FILE_ERROR_FAILED,
                "its journal lacks record %" G_GUINT64_FORMAT ", which was synced", next);
    return NULL;
}

static bool create_file(struct file *file, const char *folder, int number)
{
    g_autofree char *path = path_of(folder, number);
    file->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file->descriptor < 0)
        return false;
    fcntl(file->descriptor, F_SETFL, O_DIRECT); /* Saves a third of the CPU, where the file system has it. */
    return fsync(file->descriptor) == 0;
}

struct journal *journal_create(const char *folder, struct journal_mark start, GError **error)
{
    struct journal *journal = g_new(struct journal, 1);
    *journal = (struct journal){.mark = start, .current.descriptor = -1, .spare.descriptor = -1};
    journal->stage = aligned_alloc(STAGE_BYTES, STAGE_BYTES);
    ASSERT(journal->stage != NULL);
    madvise(journal->stage, STAGE_BYTES, MADV_HUGEPAGE);
    if (create_file(&journal->current, folder, 0) && create_file(&journal->spare, folder, 1) &&
        sync_path(folder))
        return journal;
    fail("create", error);
    journal_close(journal);
    return NULL;
}

void journal_close(struct journal *journal)
{
    if (journal->current.descriptor >= 0)
        close(journal->current.descriptor);
    if (journal->spare.descriptor >= 0)
        close(journal->spare.descriptor);
    free(journal->stage);
    g_free(journal);
}

void journal_remove(const char *folder)
{
    for (int file = 0; file < FILES; file++) {
        g_autofree char *path = path_of(folder, file);
        unlink(path);
    }
}

/* After a short write, the next one gives the cause. A direct one may want larger blocks. */
static bool write_stage(struct journal *journal)
{
    const int file = journal->current.descriptor;
    for (size_t done = 0; done < journal->staged;) {
        const ssize_t moved =
            pwrite(file, journal->stage + done, journal->staged - done, (off_t)(journal->offset + done));
        if (moved >= 0)
            done += moved;
        else if (errno != EINVAL || (fcntl(file, F_GETFL) & O_DIRECT) == 0 || fcntl(file, F_SETFL, 0) != 0)
            return false;
    }
    journal->offset += journal->staged;
    journal->staged = 0;
    return true;
}

/* Adds zeros if `data` is NULL. */
static bool add_to_stage(struct journal *journal, const char *data, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        if (journal->staged == STAGE_BYTES && !write_stage(journal))
            return false;
        piece = MIN(size - done, STAGE_BYTES - journal->staged);
        if (data == NULL)
            memset(journal->stage + journal->staged, 0, piece);
        else
            memcpy(journal->stage + journal->staged, data + done, piece);
        journal->staged += piece;
    }
    return true;
}

bool journal_append(struct journal *journal, GBytes *record, GError **error)
{
    struct file *file = &journal->current;
    const uint64_t end = journal->offset + journal_room(record);
    const uint64_t growth = end > file->size ? MIN(end, GROWTH_BYTES_MAX) : 0;
    file->size = MAX(file->size, end + growth);
    file->last = ++journal->mark.number;

    size_t size = 0;
    const void *data = g_bytes_get_data(record, &size);
    const struct header header = header_of(journal->mark, data, size);
    if (!add_to_stage(journal, (const char *)&header, sizeof header) || !add_to_stage(journal, data, size) ||
        !add_to_stage(journal, NULL, journal_room(record) - sizeof header - size + growth) ||
        !write_stage(journal))
        return fail("write", error);
    journal->offset = end;
    return fdatasync(file->descriptor) == 0 || fail("sync", error);
}

uint64_t journal_last(const struct journal *journal)
{
    return journal->mark.number;
}

size_t journal_room(GBytes *record)
{
    return (sizeof(struct header) + g_bytes_get_size(record) + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

uint64_t journal_filled(const struct journal *journal)
{
    return journal->offset;
}

uint64_t journal_bytes(const struct journal *journal)
{
    return journal->current.size + journal->spare.size;
}

uint64_t journal_awaited(const struct journal *journal)
{
    return journal->spare.last;
}

void journal_release(struct journal *journal)
{
    journal->spare.last = 0;
}

void journal_turn(struct journal *journal)
{
    ASSERT(journal->spare.last == 0);
    const struct file full = journal->current;
    journal->current = journal->spare;
    journal->spare = full;
    journal->offset = 0;
}

bool journal_shrink(struct journal *journal, GError **error)
{
    ASSERT(journal->spare.last == 0);
    if (journal->spare.size > 0 && ftruncate(journal->spare.descriptor, 0) != 0)
        return fail("shorten", error);
    journal->spare.size = 0;
    return true;
}
