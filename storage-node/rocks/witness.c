#include "storage-node/rocks/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/logic/placement.h"
#include "storage-node/rocks/format.h"

/* Little-endian, and of one size, so that it is overwritten in place within one sector. */
struct witness_record {
    uint64_t format;
    uint64_t sequence;
    uint64_t garbage_bytes;
    uint64_t checksum; /* Of the fields above, which every format starts with. */
    uint64_t record;
    uint64_t record_checksum;
};

static uint64_t record_checksum_of(const struct witness_record *record)
{
    return GUINT64_TO_LE(content_checksum(record, offsetof(struct witness_record, record_checksum)));
}

static uint64_t checksum_of(const struct witness_record *record)
{
    return GUINT64_TO_LE(content_checksum(record, offsetof(struct witness_record, checksum)));
}

static bool fail(const char *action, GError **error)
{
    return FAIL(error, "cannot %s the file WITNESS: %s", action, g_strerror(errno));
}

bool witness_open(struct witness *witness, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "WITNESS", NULL);
    *witness = (struct witness){.file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
    struct witness_record record = {0};
    if (witness->file < 0 || read(witness->file, &record, sizeof record) < 0)
        return fail("open", error);
    if (record.checksum != checksum_of(&record))
        return true;
    if (!store_format_known(GUINT64_FROM_LE(record.format), error))
        return false;
    witness->journalled = GUINT64_FROM_LE(record.format) == STORE_WITH_JOURNAL;
    if (record.record_checksum == record_checksum_of(&record))
        witness->record = GUINT64_FROM_LE(record.record);
    witness->sequence = GUINT64_FROM_LE(record.sequence);
    witness->garbage_bytes = GUINT64_FROM_LE(record.garbage_bytes);
    return true;
}

void witness_close(struct witness *witness)
{
    if (witness->file >= 0)
        close(witness->file);
}

bool witness_write(struct witness *witness, GError **error)
{
    const uint64_t format = witness->journalled ? STORE_WITH_JOURNAL : STORE_WITHOUT_JOURNAL;
    struct witness_record record = {.format = GUINT64_TO_LE(format),
                                    .sequence = GUINT64_TO_LE(witness->sequence),
                                    .garbage_bytes = GUINT64_TO_LE(witness->garbage_bytes),
                                    .record = GUINT64_TO_LE(witness->record)};
    record.checksum = checksum_of(&record);
    record.record_checksum = record_checksum_of(&record);
    witness->unsynced = true;
    return pwrite(witness->file, &record, sizeof record, 0) == sizeof record || fail("write", error);
}

bool witness_sync(struct witness *witness, GError **error)
{
    if (witness->unsynced && fdatasync(witness->file) != 0)
        return fail("sync", error);
    witness->unsynced = false;
    return true;
}
