/* cluster.h: real nodes and a real front end in the simulator, for input that gets past its parser.
 *
 * It has the queues "dead", "q" and "f.fifo", the last two with a message each. A cluster takes long to
 * start, so it serves a run of inputs, and a finding may need those that came before it. */
#pragma once

#include "chaos/sim/world/world.h"

/* A config with a cluster key, and the admin key "key". */
struct config cluster_settings(void);

/* Call it once for each input. The observer, or NULL, watches a new cluster from its start. */
struct world *cluster_for_input(const struct observer *observer);
/* The next input gets a new cluster. */
void cluster_retire(void);

/* Each runs the cluster until the call is answered, which it must be. They change the body, which has a NUL
 * after it, and return the HTTP status. */
unsigned cluster_call_json(const char *target, char *body, size_t size);
unsigned cluster_call_query(char *body, size_t size);
/* Takes messages through each queue. Returns whether every call succeeded. */
bool cluster_exercise(void);
