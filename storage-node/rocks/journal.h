/* journal.h: makes each commit durable, as a numbered record, until RocksDB's tables hold it.
 *
 * Syncing bytes that overwrite others costs half of syncing an append, and RocksDB cannot safely
 * reuse its own log. So two files take turns, and each is written from its start again once the
 * tables hold all of its records. A record starts on a block of its own, so a torn write harms no
 * earlier one. It opens with a random salt, so no message's bytes can pass for a record.
 *
 * Threads: one. Every function blocks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A place in a journal. A salt of 0 means that there is none. */
struct journal_mark {
    uint64_t salt;
    uint64_t number;
};

struct journal;

/* The records after `filed`, in order, as GBytes. It is damage if one is missing that a later record,
 * or `synced`, shows to have been synced. Syncs the files, and changes none. */
GPtrArray *journal_read(const char *folder, struct journal_mark filed, uint64_t synced, GError **error);

/* Starts an empty journal, whose first record will follow `start`. */
struct journal *journal_create(const char *folder, struct journal_mark start, GError **error);
void journal_close(struct journal *journal);
void journal_remove(const char *folder);

/* Writes and syncs the next record. */
bool journal_append(struct journal *journal, GBytes *record, GError **error);
uint64_t journal_last(const struct journal *journal);
/* The room that a record takes. */
size_t journal_room(GBytes *record);
/* How far the file in use has been written. */
uint64_t journal_filled(const struct journal *journal);
/* The size of both files. */
uint64_t journal_bytes(const struct journal *journal);

/* The record that the tables must hold for the file that is not in use to be free; 0 if it is free. */
uint64_t journal_awaited(const struct journal *journal);
/* Tells it that they hold that record. */
void journal_release(struct journal *journal);

/* For these, the file that is not in use must be free. One turns to it, and one empties it. */
void journal_turn(struct journal *journal);
bool journal_shrink(struct journal *journal, GError **error);
