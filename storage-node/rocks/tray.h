/* tray.h: the commits that are in the journal, and not yet filed in the database.
 *
 * While consumers keep up, a log entry is erased a few megabytes after it was written. A put that a
 * later commit in the tray erases is never filed, so such messages cost the database nothing.
 *
 * Threads: any. Filing blocks, and once it has failed it always fails. */
#pragma once

#include "storage-node/rocks/database.h"

struct tray;

/* What filing has erased. */
struct erasures {
    uint64_t ranges;
    uint64_t table_bytes; /* An estimate. */
};

/* `filed` is the journal's last record that the database holds. */
struct tray *tray_new(struct database *database, struct journal_mark filed);
void tray_free(struct tray *tray);

/* Takes the journal's next record, which must be synced. */
void tray_add(struct tray *tray, GBytes *changes);
/* Files the oldest commits, until those added so far take at most `keep_bytes` of the journal. */
bool tray_file(struct tray *tray, uint64_t keep_bytes, GError **error);

/* The room in the journal of those that wait. */
uint64_t tray_bytes(const struct tray *tray);
uint64_t tray_last_filed(const struct tray *tray);
/* Since the last call. */
struct erasures tray_take_erasures(struct tray *tray);
