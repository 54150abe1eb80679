/* shipper.h: empties a partition's outbox: on each route, one batch at a time and in order. */
#pragma once

#include "storage-node/leader/bodies.h"
#include "storage-node/partition/partition.h"
#include "storage-node/shard/logic.h"

struct shipper {
    struct shard *shard;
    struct bodies *bodies;
    const struct partition *partition;
    GTree *shipments; /* Those under way, by destination. */
    struct timer timer;
};

/* Starts what is due, at the end of the turn. */
void shipper_wake(struct shipper *shipper);
/* The entry that a shipment ended in has been applied. */
void shipper_applied(struct shipper *shipper, const Pb__Shipped *shipped);
/* Needs bodies_cancel(). */
void shipper_fini(struct shipper *shipper);
