/* data_directory.h: a node's folder. It holds `lock`, `store/` and any `damaged-<time>/`. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct data_directory {
    char *path;
    char *store_path;
    int lock;
};

/* Makes the folders that are missing, and keeps other processes out. Call fini even if it fails. */
bool data_directory_init(struct data_directory *directory, const char *path, GError **error);
void data_directory_fini(struct data_directory *directory);

/* Renames the store's folder, leaves an empty one in its place, and logs why. */
bool data_directory_set_aside(const struct data_directory *directory, const char *reason, GError **error);
/* What the file system has left. */
uint64_t data_directory_free_bytes(const struct data_directory *directory);

/* Syncs a file or a folder. A new one survives a power cut only once its parent is synced. Sets errno. */
bool sync_path(const char *path);
