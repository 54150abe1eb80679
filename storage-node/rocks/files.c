#include "storage-node/rocks/files.h"

#include <openssl/rand.h>

#include "common/base/check.h"

/* Empties the tray into tables, and then names the journal that follows, if any. */
static bool settle(struct files *files, struct journal_mark next, GError **error)
{
    if (!tray_file(files->tray, 0, error))
        return false;
    struct bookmark bookmark = {.filed = next};
    rocksdb_writebatch_t *nothing = rocksdb_writebatch_create();
    const bool written = database_write(files->database, nothing, &bookmark, error);
    rocksdb_writebatch_destroy(nothing);
    if (!written || !database_flush(files->database, error))
        return false;
    struct witness *witness = &files->witness;
    witness->sequence = bookmark.sequence;
    witness->garbage_bytes += tray_take_erasures(files->tray).table_bytes;
    witness->journalled = next.salt != 0;
    witness->record = next.number;
    g_clear_pointer(&files->tray, tray_free);
    return witness_write(witness, error) && witness_sync(witness, error);
}

static uint64_t new_salt(void)
{
    uint64_t salt = 0;
    ASSERT(RAND_bytes((unsigned char *)&salt, sizeof salt) == 1);
    return salt | 1;
}

/* Comes before the bookmark names a journal: version 0.1.0 would take that for damage. */
static bool announce_journal(struct witness *witness, GError **error)
{
    if (witness->journalled)
        return true;
    witness->journalled = true;
    return witness_write(witness, error) && witness_sync(witness, error);
}

static bool recover(struct files *files, GError **error)
{
    struct bookmark bookmark;
    if (!witness_open(&files->witness, files->folder, error) ||
        !database_inspect(files->folder, &files->witness, &bookmark, error))
        return false;
    const uint64_t synced = MAX(files->witness.record, bookmark.relied_on);
    g_autoptr(GPtrArray) records = journal_read(files->folder, bookmark.filed, synced, error);
    if (records == NULL || (files->database = database_open(files->folder, error)) == NULL ||
        !announce_journal(&files->witness, error))
        return false;
    files->tray = tray_new(files->database, bookmark.filed);
    for (guint i = 0; i < records->len; i++)
        tray_add(files->tray, g_bytes_ref(records->pdata[i]));

    /* Numbers go on rising, since a crash may leave the witness as it is. */
    const struct journal_mark start = {new_salt(), MAX(bookmark.filed.number + records->len, synced)};
    if (!settle(files, start, error))
        return false;
    files->tray = tray_new(files->database, start);
    files->journal = journal_create(files->folder, start, error);
    return files->journal != NULL;
}

struct files *files_open(const char *folder, GError **error)
{
    struct files *files = g_new0(struct files, 1);
    files->folder = folder;
    if (!recover(files, error))
        g_clear_pointer(&files, files_close);
    return files;
}

bool files_commit(struct files *files, GBytes *changes, GError **error)
{
    if (!journal_append(files->journal, changes, error)) {
        g_bytes_unref(changes);
        return false;
    }
    tray_add(files->tray, changes);
    files->witness.record = journal_last(files->journal);
    return witness_write(&files->witness, error);
}

bool files_put_away(struct files *files, GError **error)
{
    if (!settle(files, (struct journal_mark){0}, error))
        return false;
    journal_remove(files->folder);
    return true;
}

void files_close(struct files *files)
{
    g_clear_pointer(&files->journal, journal_close);
    g_clear_pointer(&files->tray, tray_free);
    g_clear_pointer(&files->database, database_close);
    witness_close(&files->witness);
    g_free(files);
}
