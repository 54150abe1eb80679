/* Simulated clusters of growing size, priced with what each kind of work costs a real node. */
#include "chaos/bench/table/rows/rows.h"
#include "chaos/sim/fleet.h"
#include "common/base/log.h"
#include "common/logic/placement.h"

enum {
    DURATION_MS = 300
};

/* CPU, from the profile in docs/performance.md. A frame's price covers both of its ends. */
static const double COPY_US = 3;
static const double FRAME_US = 19;
static const double SYNC_US = 45;
static const double FLAT = 1.25;

static double percent_of_core(const struct node_work *work)
{
    return (work->copies * COPY_US + work->frames * FRAME_US + work->syncs * SYNC_US) / 1e4;
}

/* Returns the mean node's CPU. */
static double simulate(struct table *table, unsigned nodes_per_zone)
{
    table_heed_signals(table);
    const unsigned nodes = ZONE_COUNT * nodes_per_zone;
    const struct fleet_work work = fleet_run(nodes_per_zone, DURATION_MS);
    struct node_work mean = {0};
    double busiest = 0;
    for (unsigned i = 0; i < nodes; i++) {
        mean.copies += work.nodes[i].copies / nodes;
        mean.frames += work.nodes[i].frames / nodes;
        mean.syncs += work.nodes[i].syncs / nodes;
        mean.sent_bytes += work.nodes[i].sent_bytes / nodes;
        busiest = MAX(busiest, percent_of_core(&work.nodes[i]));
    }
    g_free(work.nodes);
    if (work.failed_calls > 0)
        table_fail(table, "calls failed in a simulated cluster of %u nodes", nodes);
    g_string_append_printf(table->notes, "| %u | %.0f | %.0f | %.0f | %.0f | %.1f | %.0f%% | %.0f%% |\n",
                           nodes, work.messages, mean.copies, mean.frames, mean.syncs,
                           mean.sent_bytes / (1 << 20), percent_of_core(&mean), busiest);
    return percent_of_core(&mean);
}

void row_scale(struct table *table)
{
    log_set_level(LOG_LEVEL_ERROR);
    g_string_append(table->notes,
                    "\n| Simulated nodes | Messages/s in all | A node's copies/s | Frames/s | Syncs/s | "
                    "MiB/s sent | CPU | Busiest node's CPU |\n|---|---|---|---|---|---|---|---|\n");
    const unsigned middle = (unsigned)MAX(10 * table->scale, 2);
    const unsigned large = (unsigned)MAX(33 * table->scale, 3);
    const double small_percent = simulate(table, 1);
    const double middle_percent = simulate(table, middle);
    const double large_percent = simulate(table, large);
    g_autofree char *measure =
        g_strdup_printf("A node's modelled CPU among 3, %u and %u, as the load grows with them",
                        ZONE_COUNT * middle, ZONE_COUNT * large);
    table_line(measure, "flat", large_percent <= FLAT * small_percent, "%.0f%%, %.0f%% and %.0f%% of a core",
               small_percent, middle_percent, large_percent);
}
