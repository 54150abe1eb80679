/* tombstones.h: a shard's spent partitions (see partition.h), in about 30 bytes each.
 *
 * They are kept for good. A front end may use its cached record for any length of time (P6), and a
 * partition is made on first use, so nothing else keeps a deleted queue from taking messages again. */
#pragma once

#include "storage-node/partition/partition.h"

struct tombstones;

struct tombstones *tombstones_new(void);
void tombstones_free(struct tombstones *tombstones);

/* The partition must be spent and its rows current. It may then be freed. */
void tombstones_add(struct tombstones *tombstones, const struct partition *partition);
bool tombstones_has(const struct tombstones *tombstones, struct address address);
/* If a new partition's address has a tombstone, moves that into the partition and returns true. */
bool tombstones_take(struct tombstones *tombstones, struct partition *partition);
/* Gives the rows that the partitions themselves would give. */
void tombstones_write(const struct tombstones *tombstones, struct rows *rows);
