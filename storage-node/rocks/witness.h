/* witness.h: a small file that remembers how far the store has been synced.
 *
 * A journal or a manifest that was cut short looks like the torn write of a crash. The witness tells
 * them apart. It is written after each sync and itself synced only now and then, so a power cut can
 * leave it behind the store, but never ahead. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct witness {
    int file;
    uint64_t sequence;      /* RocksDB's number for a write that is durable. */
    uint64_t garbage_bytes; /* Kept here so that a restart does not forget it. */
    bool journalled;
    uint64_t record; /* The journal's last. */
    bool unsynced;
};

/* A missing or damaged file reads as zeros. */
bool witness_open(struct witness *witness, const char *folder, GError **error);
void witness_close(struct witness *witness);

bool witness_write(struct witness *witness, GError **error);
bool witness_sync(struct witness *witness, GError **error);
