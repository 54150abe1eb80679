/* activity.h: counts what a partition does while it is led here.
 *
 * A partition is lively while it holds messages or has lately moved some. The node lists those, so
 * that idle queues add nothing to the cost of a scrape. */
#pragma once

#include "common/base/queue_series.h"
#include "storage-node/leader/fading.h"
#include "storage-node/partition/partition.h"
#include "storage-node/shard/logic.h"

/* The columns of shard_context.queue_series. Each run of four is in the order of Pb__Depth. */
enum queue_column {
    COLUMN_DEPTH,
    COLUMN_QUIET_DEPTH = COLUMN_DEPTH + 4,
    COLUMN_LOCKED_GROUPS = COLUMN_QUIET_DEPTH + 4,
    COLUMN_NOISY_GROUPS,
    COLUMN_REDELIVERED,
    COLUMN_DEAD_LETTERED,
    COLUMN_EXPIRED,
};

struct activity {
    struct shard_context *context;
    const struct partition *partition;
    void *owner; /* The data of its link in context->lively_leads. */
    GList lively;
    Pb__Traffic traffic;
    struct fading moved;
};

struct queue_series *activity_series_new(const struct config *config);

void activity_init(struct activity *activity, struct shard_context *context,
                   const struct partition *partition, void *owner);
void activity_fini(struct activity *activity);

/* `arrivals` is the number of messages that the command added to the index. */
void activity_applied(struct activity *activity, const Pb__PartitionCommand *command, uint64_t arrivals);
void activity_redelivered(struct activity *activity);

/* The messages held, plus those lately moved. With 0 the partition also leaves the list. */
uint64_t activity_weigh(struct activity *activity);
double *activity_row(const struct activity *activity);
