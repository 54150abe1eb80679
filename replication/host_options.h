/* host_options.h: what a host is given by its owner. */
#pragma once

#include "common/config/config.h"
#include "common/logic/env.h"
#include "common/logic/net.h"
#include "replication/machine.h"

struct host_options {
    struct env *env;
    struct net *net;
    struct store *store;
    const struct config *config;
    const struct node_config *self; /* Need not be one of config->nodes. */
    const struct machine_ops *machine_ops;
    void *owner;
    /* What host_view() gives has changed. */
    void (*view_changed)(void *owner);
    /* The node cannot go on, as when its store is another node's or has an unknown format. */
    void (*failed)(void *owner, const char *reason);
};
