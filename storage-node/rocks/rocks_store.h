/* rocks_store.h: binds replication/store.h to a journal and RocksDB.
 * All disk work runs off the loop thread. */
#pragma once

#include "common/runtime/loop.h"
#include "replication/store.h"

struct rocks_store;

/* The store calls back no more. If it is `damaged`, close it: that sets its files aside, so that it
 * opens empty next time. If not, the disk has failed, and the process must end without closing it. */
typedef void rocks_store_stopped(void *context, bool damaged, const char *reason);

/* Makes the directory if need be. A store that is found damaged is set aside, and opens empty. */
struct rocks_store *rocks_store_open(struct loop *loop, const char *directory, rocks_store_stopped *stopped,
                                     void *context, GError **error);
/* Calls nothing back. False if a damaged store could not be set aside. */
bool rocks_store_close(struct rocks_store *rocks, GError **error);

struct store *rocks_store_interface(struct rocks_store *rocks);
void rocks_store_write_metrics(struct rocks_store *rocks, GString *out);
