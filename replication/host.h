/* host.h: all the replicas of one storage node, on one store and one link to each peer.
 *
 * The host founds or joins the cluster, runs Raft for each shard that is placed here, and moves
 * replicas and leaders to where the directory wants them. It knows nothing of queues. */
#pragma once

#include "replication/host_options.h"
#include "replication/status.h"

/* Borrows what the options point to. Loads from the store in the background. */
struct host *host_new(const struct host_options *options);
/* Writes nothing, so it is also a crash. The store must call back no more after this. */
void host_free(struct host *host);

/* The owner accepts links, and passes on what concerns peers. */
void host_received(struct host *host, link_id link, const Pb__PeerMessage *message);
void host_link_closed(struct host *host, link_id link);

/* Takes a copy of a committed directory, if it is newer. Safe from inside a machine. */
void host_set_directory(struct host *host, const Pb__Directory *directory);

/* Tells the leaders of this node's shards to take no more sends, or to go on. */
void host_set_full(struct host *host, bool full);

/* Hands over every leadership and takes no more. Calls back when done, or after two seconds. */
void host_retire(struct host *host, void (*done)(void *context), void *context);
