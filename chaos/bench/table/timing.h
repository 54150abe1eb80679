/* timing.h: timed runs of the benchmark, each reduced to a few figures. */
#pragma once

#include "chaos/bench/table/gauges.h"

enum figure {
    FIGURE_RATE,
    FIGURE_SEND_P50_MS,
    FIGURE_SEND_P99_MS,
    FIGURE_DELIVERY_P50_MS,
    FIGURE_CLIENT_US, /* CPU for each message, as are the next two. */
    FIGURE_FRONT_END_US,
    FIGURE_NODES_US,
    FIGURES,
};

struct figures {
    double of[FIGURES];
};

struct trial {
    struct bench_options options;
    const char *setting;
    bool secure;
    /* If set, readies the queues before the timed run. */
    void (*prepare)(struct rig *rig, const struct bench_target *target);
};

/* The plain cycle, for the table's length of a run. */
struct trial trial_defaults(const struct table *table);
/* The median of each figure over the table's runs, each on a fresh cluster after a warm-up. */
struct figures trial_run(struct table *table, const struct trial *trial);
/* One run. */
struct figures time_load(struct rig *rig, const struct bench_target *target);
/* Signals a node during a trickle of sends, and returns the longest of them. Undoes a SIGSTOP. */
double slowest_send_ms(struct rig *rig, const struct bench_target *target, const char *node, int signal);
