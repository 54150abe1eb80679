/* The figures over time. */
#include <math.h>

#include "chaos/checker/figures.h"
#include "chaos/report/axis.h"
#include "chaos/report/causes.h"
#include "chaos/report/markup.h"
#include "chaos/report/plot.h"
#include "chaos/report/sections.h"
#include "common/base/check.h"
#include "common/base/order.h"

enum {
    BINS_MAX = 120,
    EVENTS_PER_BIN = 8, /* Fewer would show the gaps between calls, not their rate. */
    QUEUES_DRAWN_MAX = 3,
    GROUPS_DRAWN_MAX = 5,
    FAULTS_LISTED_MAX = 200,
    PLOT_HEIGHT = 140,
};

struct timeline {
    const struct lives *lives;
    GString *out;
    GPtrArray *faults; /* By their starts. */
    struct band *bands;
    const char *x_label;
    const char *unit;
    double unit_us;
    double bin_us;
    double length_us;
    double load_end_us; /* 0 if it is not known. */
    size_t bins;
    unsigned figures;
};

static size_t bin_of(const struct timeline *timeline, uint64_t time_us)
{
    return MIN((size_t)((double)time_us / timeline->bin_us), timeline->bins - 1);
}

static double bin_middle(const struct timeline *timeline, size_t bin)
{
    return ((double)bin + 0.5) * timeline->bin_us / timeline->unit_us;
}

static struct plot start_plot(const struct timeline *timeline, enum mark mark, const char *title,
                              const char *y_label)
{
    return (struct plot){
        .mark = mark,
        .title = title,
        .x_label = timeline->x_label,
        .y_label = y_label,
        .height = PLOT_HEIGHT,
        .x_max = timeline->length_us / timeline->unit_us,
        .bar_width = timeline->bin_us / timeline->unit_us,
        .rule_x = timeline->load_end_us / timeline->unit_us,
        .bands = timeline->bands,
        .band_count = timeline->faults->len,
    };
}

static void write_figure(struct timeline *timeline, struct plot *plot, const char *caption, bool binned)
{
    g_string_append(timeline->out, "<figure>\n");
    plot_draw(plot, timeline->out);
    markup_add(timeline->out, "<figcaption><b>Figure %u. %s.</b> %s", ++timeline->figures, plot->title,
               caption);
    if (binned)
        markup_add(timeline->out, " Bins of %g %s.", timeline->bin_us / timeline->unit_us, timeline->unit);
    g_string_append(timeline->out, "</figcaption>\n</figure>\n");
}

/* Adds no series if every count is 0. */
static void add_counts(const struct timeline *timeline, struct plot *plot, const char *name, unsigned colour,
                       const double *counts, double scale)
{
    double total = 0;
    for (size_t bin = 0; bin < timeline->bins; bin++)
        total += counts[bin];
    struct series *series = total == 0 ? NULL : plot_add_series(plot, name, colour);
    for (size_t bin = 0; series != NULL && bin < timeline->bins; bin++)
        series_add(series, bin_middle(timeline, bin), counts[bin] * scale);
}

/* Keeps a few bursts from flattening the rest. Returns the peak if it is cut off, or else 0. */
static double cut_off_bursts(struct plot *plot)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; plot->series != NULL && i < plot->series->len; i++) {
        const GArray *points = ((const struct series *)plot->series->pdata[i])->points;
        for (guint j = 0; j < points->len; j++) {
            const uint64_t value = (uint64_t)ceil(g_array_index(points, struct point, j).y);
            if (value > 0)
                g_array_append_val(values, value);
        }
    }
    samples_sort(values);
    const double usual = (double)samples_quantile(values, 0.9);
    const double peak = (double)samples_quantile(values, 1);
    plot->y_max = peak > 5 * usual ? 2 * usual : 0;
    return plot->y_max > 0 ? peak : 0;
}

static void write_throughput(struct timeline *timeline)
{
    double done[ACTION_COUNT][BINS_MAX] = {{0}};
    double failed[RESULT_COUNT][BINS_MAX] = {{0}};
    for (guint i = 0; i < timeline->lives->calls->len; i++) {
        const struct call_record *call = timeline->lives->calls->pdata[i];
        const size_t bin = bin_of(timeline, call->end_us);
        failed[call_worst_result(call)][bin]++;
        for (size_t item = 0; item < call->count; item++)
            done[call->action][bin] += call->result == RESULT_OK && call->items[item].result == RESULT_OK;
    }
    const double per_second = US_PER_S / timeline->bin_us;
    struct plot plot = start_plot(timeline, MARK_LINE, "Throughput", "Messages per second");
    add_counts(timeline, &plot, "Sent", 0, done[ACTION_SEND], per_second);
    add_counts(timeline, &plot, "Received", 1, done[ACTION_RECEIVE], per_second);
    add_counts(timeline, &plot, "Deleted", 2, done[ACTION_DELETE], per_second);
    const double peak = cut_off_bursts(&plot);
    g_autoptr(GString) caption = g_string_new("Messages in calls that succeeded, by the time of the answer.");
    if (peak > 0)
        g_string_append_printf(caption, " Bursts are cut off; the highest is %s.", number_format(peak).text);
    write_figure(timeline, &plot, caption->str, true);

    plot = start_plot(timeline, MARK_BARS, "Errors", "Calls per second");
    plot.height = PLOT_HEIGHT * 2 / 3;
    add_counts(timeline, &plot, "Outcome unknown", 3, failed[RESULT_UNKNOWN], per_second);
    add_counts(timeline, &plot, "Throttled", 1, failed[RESULT_THROTTLED], per_second);
    add_counts(timeline, &plot, "Refused", 6, failed[RESULT_REFUSED], per_second);
    if (plot.series != NULL)
        write_figure(timeline, &plot, "Calls that failed, whole or in part.", true);
}

static void add_sample(GArray **bins, size_t bin, uint64_t sample_us)
{
    if (bins[bin] == NULL)
        bins[bin] = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(bins[bin], sample_us);
}

static void add_quantile(const struct timeline *timeline, struct series *series, GArray **bins, double share)
{
    for (size_t bin = 0; bin < timeline->bins; bin++) {
        if (bins[bin] != NULL)
            samples_sort(bins[bin]);
        series_add(series, bin_middle(timeline, bin),
                   bins[bin] == NULL ? NAN : (double)samples_quantile(bins[bin], share) / 1000);
    }
}

static void clear_samples(GArray **bins)
{
    for (size_t bin = 0; bin < BINS_MAX; bin++)
        g_clear_pointer(&bins[bin], g_array_unref);
}

/* Frees the samples. */
static void add_quantiles(const struct timeline *timeline, struct plot *plot, GArray **bins)
{
    plot->log_y = true;
    add_quantile(timeline, plot_add_series(plot, "Median", 0), bins, 0.5);
    add_quantile(timeline, plot_add_series(plot, "99th percentile", 1), bins, 0.99);
    clear_samples(bins);
}

static void write_send_latency(struct timeline *timeline)
{
    GArray *bins[BINS_MAX] = {0};
    for (guint i = 0; i < timeline->lives->calls->len; i++) {
        const struct call_record *call = timeline->lives->calls->pdata[i];
        if (call->action == ACTION_SEND && call->result == RESULT_OK)
            add_sample(bins, bin_of(timeline, call->start_us), call->end_us - call->start_us);
    }
    struct plot plot = start_plot(timeline, MARK_LINE, "Send latency", "Latency (ms)");
    plot.note = "No send succeeded";
    add_quantiles(timeline, &plot, bins);
    write_figure(timeline, &plot, "Sends that succeeded, by the time of the call. The scale is logarithmic.",
                 true);
}

/* Of one group's messages, or of all if that is NULL. */
static void gather_waits(const struct timeline *timeline, const char *group, GArray **bins)
{
    for (guint i = 0; i < timeline->lives->all->len; i++) {
        const struct life *life = timeline->lives->all->pdata[i];
        const uint64_t wait_us = life_wait_us(life);
        if (wait_us != NO_TIME && (group == NULL || g_strcmp0(group, life->sends.first->item->group) == 0))
            add_sample(bins, bin_of(timeline, life->sent_us), wait_us);
    }
}

static void write_group_waits(struct timeline *timeline, const cJSON *groups)
{
    const int count = cJSON_GetArraySize(groups);
    if (count < 2 || count > GROUPS_DRAWN_MAX)
        return;
    struct plot plot = start_plot(timeline, MARK_LINE, "Delivery latency by group", "Median wait (ms)");
    plot.log_y = true;
    unsigned colour = 0;
    for (const cJSON *group = groups->child; group != NULL; group = group->next) {
        GArray *bins[BINS_MAX] = {0};
        gather_waits(timeline, group->string, bins);
        add_quantile(timeline, plot_add_series(&plot, group->string, colour++), bins, 0.5);
        clear_samples(bins);
    }
    write_figure(timeline, &plot, "The same, for each message group.", true);
}

static void write_waits(struct timeline *timeline)
{
    GArray *bins[BINS_MAX] = {0};
    gather_waits(timeline, NULL, bins);
    struct plot plot = start_plot(timeline, MARK_LINE, "Delivery latency", "Wait (ms)");
    plot.note = "No message was delivered";
    add_quantiles(timeline, &plot, bins);
    write_figure(
        timeline, &plot,
        "From a message's send to its first delivery, by the time of the send. The scale is logarithmic.",
        true);
}

/* Keeps the deepest of the samples that fall on one point of the page. */
static void add_depth(const struct timeline *timeline, struct series *series, uint64_t time_us,
                      uint64_t depth)
{
    const double x = (double)time_us / timeline->unit_us;
    struct point *last = series->points->len == 0
                             ? NULL
                             : &g_array_index(series->points, struct point, series->points->len - 1);
    if (last != NULL && x - last->x < timeline->length_us / timeline->unit_us / 700)
        last->y = MAX(last->y, (double)depth);
    else
        series_add(series, x, (double)depth);
}

static int order_depths(const void *left, const void *right)
{
    return order_of((*(struct depth_record *const *)left)->time_us,
                    (*(struct depth_record *const *)right)->time_us);
}

static void write_backlog(struct timeline *timeline)
{
    const struct lives *lives = timeline->lives;
    g_autoptr(GPtrArray) depths = g_ptr_array_copy(lives->transcript->records[RECORD_DEPTH], NULL, NULL);
    g_ptr_array_sort(depths, order_depths);
    struct plot plot = start_plot(timeline, MARK_LINE, "Backlog", "Messages");
    plot.whole_y = true;
    plot.note = depths->len == 0 ? "The history has no samples of depth" : NULL;
    const bool summed = lives->places->len > QUEUES_DRAWN_MAX;
    const guint lines = depths->len == 0 ? 0 : summed ? 1 : lives->places->len;
    struct series *drawn[QUEUES_DRAWN_MAX * 2] = {0};
    for (guint i = 0; i < lines * 2; i++) {
        const char *queue =
            summed ? "All queues" : ((struct queue_facts *)lives->places->pdata[i / 2])->queue->name;
        g_autofree char *name = g_strdup_printf("%s, %s", queue, i % 2 == 0 ? "visible" : "in flight");
        drawn[i] = plot_add_series(&plot, name, (const unsigned[]){0, 1, 3, 2, 5, 4}[i]);
    }
    g_autofree struct depth_record *latest = g_new0(struct depth_record, lives->places->len);
    struct depth_record sum = {0};
    for (guint i = 0; i < depths->len; i++) {
        const struct depth_record *depth = depths->pdata[i];
        const size_t queue =
            ((struct queue_facts *)g_hash_table_lookup(lives->places_by_name, depth->queue))->index;
        sum.visible += depth->visible - latest[queue].visible;
        sum.in_flight += depth->in_flight - latest[queue].in_flight;
        latest[queue] = *depth;
        struct series **pair = &drawn[summed ? 0 : queue * 2];
        ASSERT(pair[0] != NULL && pair[1] != NULL);
        add_depth(timeline, pair[0], depth->time_us, summed ? sum.visible : depth->visible);
        add_depth(timeline, pair[1], depth->time_us, summed ? sum.in_flight : depth->in_flight);
    }
    write_figure(timeline, &plot, "Messages waiting and in flight, as the queues counted them.", false);
}

static void write_duplicates(struct timeline *timeline)
{
    double counts[CAUSE_COUNT][BINS_MAX] = {{0}};
    for (guint i = 0; i < timeline->lives->handouts->len; i++) {
        const struct handout *handout = timeline->lives->handouts->pdata[i];
        if (handout->cause != CAUSE_NONE)
            counts[handout->cause][bin_of(timeline, handout->receive.call->end_us)]++;
    }
    struct plot plot = start_plot(timeline, MARK_BARS, "Duplicates", "Duplicates per bin");
    plot.whole_y = true;
    plot.note = "No duplicates";
    for (unsigned cause = 0; cause < CAUSE_COUNT; cause++)
        add_counts(timeline, &plot, cause_titles[cause], cause, counts[cause], 1);
    if (plot.series == NULL) {
        plot.height = PLOT_HEIGHT / 2;
        plot.y_label = "Duplicates";
    }
    write_figure(timeline, &plot, "Repeated deliveries by cause, at the time that they reached a consumer.",
                 true);
}

static void write_faults(const struct timeline *timeline)
{
    if (timeline->faults->len == 0)
        return;
    g_string_append(timeline->out, "<h2>Faults</h2>\n<table>\n");
    markup_add(timeline->out,
               "<tr><th class=n>No.<th class=n>From (%s)<th class=n>To (%s)<th class=wide>Fault\n",
               timeline->unit, timeline->unit);
    for (guint i = 0; i < MIN(timeline->faults->len, FAULTS_LISTED_MAX); i++) {
        const struct band *band = &timeline->bands[i];
        markup_add(timeline->out, "<tr><td class=n>%u<td class=n>%.2f<td class=n>%.2f<td><code>%s</code>\n",
                   i + 1, band->from, band->to, band->label);
    }
    g_string_append(timeline->out, "</table>\n");
    if (timeline->faults->len > FAULTS_LISTED_MAX)
        markup_add(timeline->out, "<p>The history has %u more.</p>\n",
                   timeline->faults->len - FAULTS_LISTED_MAX);
}

static int order_faults(const void *left, const void *right)
{
    return order_of((*(struct fault_record *const *)left)->start_us,
                    (*(struct fault_record *const *)right)->start_us);
}

static void choose_scale(struct timeline *timeline)
{
    timeline->length_us = (double)MAX(run_length_us(timeline->lives), 1000);
    const double minutes = timeline->length_us / US_PER_S / 60;
    timeline->unit_us = US_PER_S * (minutes > 300 ? 3600 : minutes > 10 ? 60 : 1);
    timeline->unit = minutes > 300 ? "h" : minutes > 10 ? "min" : "s";
    timeline->x_label = minutes > 300 ? "Time (h)" : minutes > 10 ? "Time (min)" : "Time (s)";
    const guint bins = CLAMP(timeline->lives->all->len / EVENTS_PER_BIN, 30, BINS_MAX - 1);
    timeline->bin_us = round_step(timeline->length_us / timeline->unit_us / bins) * timeline->unit_us;
    timeline->bins = (size_t)ceil(timeline->length_us / timeline->bin_us);
    timeline->length_us = (double)timeline->bins * timeline->bin_us;
}

void write_timelines(GString *out, const struct lives *lives, const cJSON *groups)
{
    g_autoptr(GPtrArray) faults = g_ptr_array_copy(lives->transcript->records[RECORD_FAULT], NULL, NULL);
    g_autofree struct band *bands = g_new(struct band, faults->len);
    struct timeline timeline = {.lives = lives, .out = out, .faults = faults, .bands = bands};
    const cJSON *planned_ms = cJSON_GetObjectItem(lives->transcript->header.plan, "duration_ms");
    timeline.load_end_us = cJSON_IsNumber(planned_ms) ? planned_ms->valuedouble * 1000 : 0;
    choose_scale(&timeline);
    g_ptr_array_sort(faults, order_faults);
    for (guint i = 0; i < faults->len; i++) {
        const struct fault_record *fault = faults->pdata[i];
        bands[i] = (struct band){(double)fault->start_us / timeline.unit_us,
                                 (double)fault->end_us / timeline.unit_us,
                                 fault->text != NULL ? fault->text : fault->kind};
    }
    g_string_append(out, "<h2>Over time</h2>\n<p>");
    if (faults->len > 0)
        g_string_append(out, "Faults are shaded, and listed after the figures. ");
    if (timeline.load_end_us > 0 && timeline.load_end_us < timeline.length_us)
        g_string_append(out, "From the dotted line on, the queues are drained.");
    g_string_append(out, "</p>\n");
    write_throughput(&timeline);
    write_send_latency(&timeline);
    write_waits(&timeline);
    write_group_waits(&timeline, groups);
    write_backlog(&timeline);
    write_duplicates(&timeline);
    write_faults(&timeline);
}
