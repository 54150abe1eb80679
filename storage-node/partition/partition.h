/* partition.h: the state of one partition of a queue that every replica has, and its rows.
 *
 * A log entry is pinned for as long as the index or the outbox holds one of its messages. */
#pragma once

#include "storage-node/partition/message_index.h"
#include "storage-node/partition/outbox.h"
#include "storage-node/partition/recall.h"

struct task_id {
    uint8_t bytes[16];
};

/* How far move tasks have got with this partition. */
struct redrive_count {
    struct task_id task;
    uint64_t moved;
    struct task_id previous_task; /* Its late requests must move nothing more. */
};

struct partition {
    struct address address;
    struct replica *replica;
    Pb__QueueSettings *settings; /* NULL before the first are applied. */
    bool dropped;
    uint64_t purged_below; /* A message number. */

    struct message_index index;
    struct recall originals; /* Deduplication ids. */
    struct recall attempts;
    struct outbox outbox;
    GTree *inlets; /* By the address of each partition that has shipped here. */
    struct redrive_count redrive;
    uint64_t unrouted_departures; /* Those whose routes were forgotten when it was spent. */
};

struct partition *partition_new(struct address address, struct replica *replica);
void partition_free(struct partition *partition);
size_t partition_bytes(const struct partition *partition);
/* Whether it is dropped and its outbox empty. It then stays so, and only its departures are saved. */
bool partition_is_spent(const struct partition *partition);

/* Unpins the entry of a message that has gone, unless another message needs it. */
void partition_release(struct partition *partition, uint64_t number);
/* Removes every message in the index, and the deduplication ids. */
void partition_empty(struct partition *partition);
uint64_t *partition_inlet(struct partition *partition, struct address source);
/* The messages that other partitions have ever shipped here. */
uint64_t partition_arrivals(const struct partition *partition);
/* The messages that it has ever shipped. */
uint64_t partition_departures(const struct partition *partition);

/* Pads or cuts an id to size. */
struct task_id task_id_of(ProtobufCBinaryData bytes);
/* Makes `task` the current one. False, and no change, if it is the previous one. */
bool redrive_count_switch(struct redrive_count *count, struct task_id task);

void partition_checkpoint(struct partition *partition, struct rows *rows);
/* Whose row this is; false if it is no partition's. */
bool partition_row_address(struct slice key, struct address *address);
bool partition_restore(struct partition *partition, struct slice key, struct slice value);
