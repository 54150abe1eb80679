/* status.h: what a host reports of itself: to clients, to operators and to monitoring. */
#pragma once

#include "common/base/arena.h"
#include "common/logic/net.h"

struct host;

/* These fill records from the arena. The view is NULL until this node is part of a cluster. */
Pb__NodeView *host_view(struct host *host, struct arena *arena);
Pb__NodeStatus *host_status(struct host *host, struct arena *arena);
void host_write_metrics(struct host *host, GString *out);
/* Whether every replica that belongs here has caught up with a leader. */
bool host_ready(const struct host *host);

/* The newest known; version 1 lists the founders. NULL until this node is part of a cluster. */
const Pb__Directory *host_directory(const struct host *host);

/* Every node that has introduced itself or is in the directory, this one included. */
struct host_peer {
    const char *name;
    const char *zone;
    const char *address; /* As it last gave it. */
    uint64_t silent_ms;  /* Counted from this node's start if it has never been heard. */
};
struct host_peer *host_peers(struct host *host, struct arena *arena, size_t *count);

/* Logs what has happened to the node's shards since the last call, a line for each kind of event. */
void host_log_news(struct host *host);
