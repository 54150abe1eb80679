/* propose.h: puts a partition's command into its shard's log. */
#pragma once

#include "storage-node/partition/outbox.h"
#include "storage-node/shard/logic.h"

/* As shard_log(). */
static inline void log_partition_command(struct shard *shard, struct address address, struct shard_call *call,
                                         Pb__PartitionCommand *command, enum release_point release,
                                         Pb__Response *early)
{
    command->queue_id = address.queue_id;
    command->partition = address.partition;
    Pb__Command logged = PB__COMMAND__INIT;
    logged.kind_case = PB__COMMAND__KIND_PARTITION;
    logged.partition = command;
    shard_log(shard, call, &logged, release, early);
}
