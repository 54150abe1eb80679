/* network.h: the simulator's binding of net.h. It behaves as TCP does.
 *
 * Frames are really encoded. Each link keeps its order, while different links overtake each other. A
 * cut holds frames back until it is mended or silence closes the link. A process's address is its name. */
#pragma once

#include "chaos/sim/world/process.h"
#include "chaos/sim/world/traffic.h"

struct network;

/* Borrows the processes, whose numbers are their places in the list. */
struct network *network_new(struct process *const *processes, unsigned count, struct network_timing timing);
void network_free(struct network *network);

struct net *network_join(struct network *network, struct process *process);
/* Sends the frames of the turn that is ending. */
void network_flush(struct network *network, struct process *process);
void network_leave(struct network *network, struct process *process, enum departure departure);

/* These act on one direction. Cuts are counted: each needs a mend of its own. */
void network_cut(struct network *network, const struct process *from, const struct process *to);
void network_mend(struct network *network, const struct process *from, const struct process *to);
/* Each frame is late by a further time in the span. */
void network_set_delay(struct network *network, const struct process *from, const struct process *to,
                       struct span delay_us);
/* Closes about that share of the process's links, losing some of what is under way. */
void network_reset_links(struct network *network, const struct process *process, unsigned percent);
/* Ends every cut and delay. */
void network_heal(struct network *network);

struct traffic network_traffic(const struct network *network, const struct process *process);
