#include "storage-node/rocks/changes.h"

#include <string.h>

#include "common/base/check.h"

/* Little-endian. The key and the operand follow. */
struct change_header {
    uint32_t kind;
    uint32_t key_size;
    uint32_t operand_size;
};

void changes_add(GByteArray *changes, struct change change)
{
    ASSERT(change.key.size > 0);
    /* RocksDB would refuse a backward range, now and at every start. */
    if (change.kind == CHANGE_ERASE_RANGE && key_order(change.key, change.operand) >= 0)
        return;
    const struct change_header header = {GUINT32_TO_LE(change.kind), GUINT32_TO_LE(change.key.size),
                                         GUINT32_TO_LE(change.operand.size)};
    g_byte_array_append(changes, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(changes, change.key.data, change.key.size);
    g_byte_array_append(changes, change.operand.data, change.operand.size);
}

bool changes_next(GBytes *changes, size_t *offset, struct change *change)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(changes, &size);
    if (*offset == size)
        return false;
    struct change_header header;
    memcpy(&header, bytes + *offset, sizeof header);
    const char *key = bytes + *offset + sizeof header;
    change->kind = GUINT32_FROM_LE(header.kind);
    change->key = (struct slice){key, GUINT32_FROM_LE(header.key_size)};
    change->operand = (struct slice){key + change->key.size, GUINT32_FROM_LE(header.operand_size)};
    *offset += sizeof header + change->key.size + change->operand.size;
    return true;
}
