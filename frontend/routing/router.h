/* router.h: a front end's logic. It holds only caches (P6), and does no I/O of its own: tercet-frontend
 * and the simulator each drive one. calls.h has what it can be asked. */
#pragma once

#include "common/faults/faults.h"
#include "frontend/routing/calls.h"

struct router *router_new(struct env *env, struct net *net, const struct config *config,
                          const Pb__ClientHello *hello);
/* Drops unfinished calls without calling back. */
void router_free(struct router *router);

/* Whether every shard that holds messages has a leader in reach. */
bool router_ready(const struct router *router);
struct shard_client *router_shard_client(struct router *router);
/* May be NULL unless faults are enabled. */
struct faults *router_faults(struct router *router);
