/* report.html: the page, and its tables of figures. */
#include "chaos/report/causes.h"
#include "chaos/report/markup.h"
#include "chaos/report/sections.h"
#include "common/base/json.h"
#include "frontend/api/tree.h"

enum {
    ROWS_MAX = 8
};

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:\">\n"
    "<link rel=icon href=\"data:,\">\n"
    "<style>\n"
    "body { max-width: 760px; margin: 2.5em auto; padding: 0 1em; color: #222; background: #fff;\n"
    "       font: 14px/1.45 Helvetica, Arial, sans-serif; overflow-wrap: break-word }\n"
    "h1 { font-size: 26px; margin: 0 }\n"
    "h2 { font-size: 17px; margin: 2em 0 .5em; break-after: avoid }\n"
    "h3 { font-size: 14px; margin: 1.4em 0 .4em }\n"
    "p { margin: .5em 0 }\n"
    "code { font: 12.5px Menlo, Consolas, monospace }\n"
    ".about, figcaption, .server, dt { color: #555 }\n"
    ".server { font-style: italic }\n"
    ".stress { font-weight: bold }\n"
    ".good { color: #00694d; font-weight: bold }\n"
    ".bad { color: #b03a00; font-weight: bold }\n"
    "dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(110px, 1fr)); gap: .8em;\n"
    "     margin: 1.3em 0; padding: .8em 0; border: solid #222; border-width: 1px 0 }\n"
    "dt { font-size: 12px }\n"
    "dd { margin: 0; font-size: 22px; white-space: nowrap }\n"
    "table { width: 100%; border-collapse: collapse; border: solid #222; border-width: 1px 0; font-size: "
    "13px }\n"
    "th, td { padding: .25em .6em; text-align: left; vertical-align: top }\n"
    "th { border-bottom: 1px solid #999; vertical-align: bottom }\n"
    "td:not(.n):not(.name) { overflow-wrap: anywhere }\n"
    ".story td:nth-child(2), .name { white-space: nowrap }\n"
    ".n { text-align: right; font-variant-numeric: tabular-nums }\n"
    "td.n, th.n:has(~ .wide), .wide ~ th.n { white-space: nowrap }\n"
    ".wide { width: 100% }\n"
    ".settings { columns: 2 320px; list-style: none; padding: 0; margin: .5em 0 }\n"
    "summary { margin: .4em 0; cursor: pointer }\n"
    "figure { margin: 1.2em 0 1.6em }\n"
    "figure, .story, tr { break-inside: avoid }\n"
    "figcaption { font-size: 12.5px }\n"
    "svg { display: block; width: 100%; height: auto }\n"
    "@media print { body { margin: 0 auto } }\n"
    "@media (max-width: 640px) { table { display: block; overflow-x: auto } }\n"
    "</style>\n";

/* `inner` is NULL for a figure that is not nested. */
static double figure(const cJSON *object, const char *name, const char *inner)
{
    const cJSON *value = tree_get(object, name);
    return cJSON_GetNumberValue(inner == NULL ? value : tree_get(value, inner));
}

static void write_heading(GString *out, const struct header_record *header, const cJSON *result)
{
    static const char *const backends[][2] = {
        {"sim", "Simulator"}, {"processes", "Real processes"}, {"endpoint", "An existing cluster"}};
    const char *backend = header->backend != NULL ? header->backend : "A history";
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        backend = g_strcmp0(backend, backends[i][0]) == 0 ? backends[i][1] : backend;
    const char *name = header->scenario != NULL ? header->scenario : "History";
    markup_add(out, "<title>%s: Tercet report</title>\n<h1>%s</h1>\n", name, name);
    markup_add(out, "<p class=about>%s · seed %u · %s s", backend, header->seed,
               number_format(figure(result, "duration_ms", NULL) / 1000).text);
    if (header->version != NULL)
        markup_add(out, " · Tercet %s", header->version);
    markup_add(out, "</p>\n<p>%s</p>\n", header->description != NULL ? header->description : "");
}

static void write_headlines(GString *out, const cJSON *result)
{
    static const struct {
        const char *label, *name, *unit;
        bool alarming;
    } headlines[] = {
        {"Acknowledged", "acknowledged", "", false},
        {"Lost", "lost", "", true},
        {"Duplicates", "duplicates", "", false},
        {"Order violations", "order_violations", "", true},
        {"Longest pause", "max_pause_ms", " ms", false},
        {"Billable requests", "billable_requests", "", false},
    };
    g_string_append(out, "<dl>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(headlines); i++) {
        const double value = figure(result, headlines[i].name, NULL);
        markup_add(out, "<div><dt>%s<dd class=\"%s\">%s%s</div>\n", headlines[i].label,
                   headlines[i].alarming && value > 0 ? "bad" : "", number_format(value).text,
                   headlines[i].unit);
    }
    g_string_append(out, "</dl>\n");
}

static void write_verdict(GString *out, const cJSON *result)
{
    const double violations = figure(result, "violations", NULL);
    const double unsettled = figure(result, "unsettled", NULL);
    if (violations == 0)
        markup_add(out, "<p><span class=good>No promise was broken</span> in %s calls.",
                   number_format(figure(result, "calls", NULL)).text);
    else
        markup_add(out, "<p><span class=bad>Promises were broken.</span> Violations: %s.",
                   number_format(violations).text);
    if (unsettled > 0)
        markup_add(out, " Messages that may still be in a queue, and so cannot be called lost: %s.",
                   number_format(unsettled).text);
    g_string_append(out, "</p>\n");
    if (violations == 0)
        return;
    g_string_append(out, "<table>\n<tr><th>Kind<th class=n>Line<th class=wide>What happened\n");
    const cJSON *breach = tree_get(result, "first_violations")->child;
    for (size_t row = 0; breach != NULL && row < ROWS_MAX; row++, breach = breach->next)
        markup_add(out, "<tr><td class=name>%s<td class=n>%.0f<td>%s\n", tree_text(breach, "kind"),
                   figure(breach, "line", NULL), tree_text(breach, "text"));
    g_string_append(out, "</table>\n");
}

static void write_expectations(GString *out, const cJSON *expectations)
{
    if (expectations == NULL)
        return;
    g_string_append(
        out, "<h2>Expectations</h2>\n<table>\n<tr><th class=wide>Expected<th class=n>Found<th>Outcome\n");
    for (const cJSON *row = expectations->child; row != NULL; row = row->next) {
        const bool met = json_flag(row, "met");
        markup_add(out, "<tr><td><code>%s</code><td class=n>%s<td class=\"name %s\">%s\n",
                   tree_text(row, "claim"), tree_text(row, "found"), met ? "good" : "bad",
                   met ? "met" : "not met");
    }
    g_string_append(out, "</table>\n");
}

static void write_cause_table(GString *out, const cJSON *result)
{
    const double deliveries = figure(result, "deliveries", NULL);
    if (figure(result, "duplicates", NULL) == 0)
        return;
    g_string_append(out, "<h2>Duplicates by cause</h2>\n<table>\n<tr><th>Cause<th class=n>Count<th "
                         "class=n>Of deliveries<th class=wide>Meaning\n");
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        const double count = figure(result, "duplicates_by_cause", cause_names[cause]);
        markup_add(out, "<tr><td class=name>%s<td class=n>%s<td class=n>%.2f%%<td>%s\n", cause_titles[cause],
                   number_format(count).text, 100 * count / deliveries, cause_meanings[cause]);
    }
    g_string_append(out, "</table>\n");
}

static void write_parts(GString *out, const char *title, const char *noun, const cJSON *parts)
{
    static const char *const columns[][3] = {
        {"Acked", "acknowledged"},
        {"Delivered", "delivered"},
        {"Deleted", "deleted"},
        {"Dead letters", "dead_lettered"},
        {"Duplicates", "duplicates"},
        {"Median wait (ms)", "wait_ms", "p50"},
        {"99th pct. wait (ms)", "wait_ms", "p99"},
    };
    if (parts->child == NULL)
        return;
    markup_add(out, "<h2>%s</h2>\n<table>\n<tr><th>%s", title, noun);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        markup_add(out, "<th class=n>%s", columns[i][0]);
    const cJSON *part = parts->child;
    for (size_t row = 0; part != NULL && row < ROWS_MAX; row++, part = part->next) {
        markup_add(out, "\n<tr><td class=name>%s", part->string);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            markup_add(out, "<td class=n>%s", number_format(figure(part, columns[i][1], columns[i][2])).text);
    }
    g_string_append_printf(out, "\n</table>\n%s", part != NULL ? "<p>result.json has more.</p>\n" : "");
}

static void write_leaves(GString *out, const cJSON *tree, const char *prefix)
{
    unsigned index = 0;
    for (const cJSON *node = tree->child; node != NULL; node = node->next, index++) {
        g_autofree char *path = node->string != NULL ? g_strconcat(prefix, node->string, NULL)
                                                     : g_strdup_printf("%s%u", prefix, index);
        if (node->child != NULL) {
            g_autofree char *inner = g_strconcat(path, ".", NULL);
            write_leaves(out, node, inner);
        } else {
            g_autofree char *json = cJSON_PrintUnformatted(node);
            markup_add(out, "<li><code>%s: %s</code>\n", path,
                       cJSON_IsString(node) ? node->valuestring : json);
        }
    }
}

static void write_tree(GString *out, const char *title, const cJSON *tree)
{
    if (tree == NULL)
        return;
    markup_add(out, "<details>\n<summary>%s</summary>\n<ul class=settings>\n", title);
    write_leaves(out, tree, "");
    g_string_append(out, "</ul>\n</details>\n");
}

GString *write_page(const struct lives *lives, const struct verdict *verdict, const cJSON *result)
{
    const struct header_record *header = &lives->transcript->header;
    GString *out = g_string_new(head);
    write_heading(out, header, result);
    write_headlines(out, result);
    write_verdict(out, result);
    write_expectations(out, tree_get(result, "expectations"));
    write_cause_table(out, result);
    write_timelines(out, lives, tree_get(result, "groups"));
    write_stories(out, lives, verdict);
    write_parts(out, "Queues", "Queue", tree_get(result, "queues"));
    write_parts(out, "Busiest groups", "Group", tree_get(result, "groups"));
    if (header->plan != NULL || header->settings != NULL)
        g_string_append(out, "<h2>Set-up</h2>\n");
    write_tree(out, "The scenario, resolved", header->plan);
    write_tree(out, "The cluster's settings", header->settings);
    return g_string_append(out, "</html>\n");
}
