/* files.h: the files of one store, opened and closed in an order that survives a crash at any point. */
#pragma once

#include "storage-node/rocks/tray.h"
#include "storage-node/rocks/witness.h"

struct files {
    const char *folder;
    struct witness witness;
    struct database *database;
    struct tray *tray;
    struct journal *journal;
};

/* Files what the last run left in its journal, and starts a new one. A damaged store's files are left
 * as they were. Keeps the pointer to `folder`. */
struct files *files_open(const char *folder, GError **error);
/* Makes the changes durable, and takes them. */
bool files_commit(struct files *files, GBytes *changes, GError **error);
/* Moves everything into tables, and removes the journal. Only files_close() may follow. */
bool files_put_away(struct files *files, GError **error);
void files_close(struct files *files);
