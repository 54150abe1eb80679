#include "chaos/bench/table/timing.h"

#include <signal.h>

static const double STEADY_RATE = 500;
static const double FAULT_AT_S = 0.3;
static const double FAULT_RUN_S = 2;

struct meter {
    const struct rig *rig;
    double duration_s;
    bool started;
    double front_end_s;
    double nodes_s;
};

static void read_meter(struct meter *meter)
{
    meter->front_end_s = gauge_cpu_s(meter->rig, FRONT_END) - meter->front_end_s;
    meter->nodes_s = gauge_cpu_s(meter->rig, STORAGE_NODES) - meter->nodes_s;
}

static bool watch_cpu(void *context, const struct bench_result *result)
{
    struct meter *meter = context;
    if (result->seconds > 0 && !meter->started)
        read_meter(meter);
    meter->started = result->seconds > 0;
    if (result->seconds >= meter->duration_s)
        read_meter(meter);
    return true;
}

struct figures time_load(struct rig *rig, const struct bench_target *target)
{
    struct meter meter = {.rig = rig, .duration_s = target->options->duration_s};
    struct bench_result *result = rig_load(rig, target, watch_cpu, &meter);
    const double millions = (double)MAX(result->completed, 1) / 1e6;
    const struct figures figures = {{
        [FIGURE_RATE] = (double)result->completed / result->seconds,
        [FIGURE_SEND_P50_MS] = latency_quantile_ms(&result->calls[BENCH_SEND].latency, 0.5),
        [FIGURE_SEND_P99_MS] = latency_quantile_ms(&result->calls[BENCH_SEND].latency, 0.99),
        [FIGURE_DELIVERY_P50_MS] = latency_quantile_ms(&result->tally.delivery, 0.5),
        [FIGURE_CLIENT_US] = result->cpu_seconds / millions,
        [FIGURE_FRONT_END_US] = meter.front_end_s / millions,
        [FIGURE_NODES_US] = meter.nodes_s / millions,
    }};
    bench_result_free(result);
    return figures;
}

struct trial trial_defaults(const struct table *table)
{
    struct trial trial = {.options = bench_options_defaults()};
    trial.options.duration_s = table->seconds;
    return trial;
}

/* For the length of a run, as RabbitMQ is. It has queues of its own, since its ids come again. */
static void warm_up(struct rig *rig, struct bench_options options)
{
    struct bench_target target;
    options.backlog = 0;
    rig_make_queues(rig, &target, &options);
    bench_result_free(rig_load(rig, &target, NULL, NULL));
    bench_queues_clear(&target);
}

static struct figures run_once(struct table *table, const struct trial *trial)
{
    struct rig rig;
    struct bench_target target;
    rig_start(&rig, table, trial->setting, trial->secure);
    warm_up(&rig, trial->options);
    rig_make_queues(&rig, &target, &trial->options);
    if (trial->prepare != NULL)
        trial->prepare(&rig, &target);
    const struct figures figures = time_load(&rig, &target);
    bench_queues_clear(&target);
    rig_stop(&rig);
    return figures;
}

struct figures trial_run(struct table *table, const struct trial *trial)
{
    double values[FIGURES][RUNS_MAX];
    struct figures figures;
    for (int run = 0; run < table->runs; run++) {
        figures = run_once(table, trial);
        for (int figure = 0; figure < FIGURES; figure++)
            values[figure][run] = figures.of[figure];
    }
    for (int figure = 0; figure < FIGURES; figure++)
        figures.of[figure] = median(values[figure], table->runs);
    return figures;
}

struct blow {
    GPid victim;
    int signal;
    bool struck;
};

static bool watch_for_fault(void *context, const struct bench_result *result)
{
    struct blow *blow = context;
    if (!blow->struck && result->seconds >= FAULT_AT_S)
        blow->struck = kill(blow->victim, blow->signal) == 0;
    return true;
}

double slowest_send_ms(struct rig *rig, const struct bench_target *target, const char *node, int signal)
{
    struct bench_options options = *target->options;
    options.backlog = 0;
    options.batch = 1;
    options.rate = STEADY_RATE;
    options.duration_s = FAULT_RUN_S;
    options.send_only = true;
    struct bench_target steady = *target;
    steady.options = &options;
    struct blow blow = {gauge_pid(rig, node), signal, false};
    if (blow.victim == 0)
        table_fail(rig->table, "%s is not running", node);
    struct bench_result *result = rig_load(rig, &steady, watch_for_fault, &blow);
    if (signal == SIGSTOP)
        kill(blow.victim, SIGCONT);
    const double slowest_ms = latency_quantile_ms(&result->calls[BENCH_SEND].latency, 1);
    bench_result_free(result);
    return slowest_ms;
}
