/* The life story of a message: each call that touched it, and the changes of leader that explain it. */
#include <inttypes.h>

#include "chaos/report/causes.h"
#include "chaos/report/markup.h"
#include "chaos/report/sections.h"
#include "common/base/order.h"

enum {
    STORIES_PER_CAUSE = 2,
    BREACH_STORIES_MAX = 3,
    EPISODES_MAX = 24,
};

struct episode {
    uint64_t time_us;
    const char *who;
    char *what;
    const struct trace *trace;
    size_t line; /* 0 for a server's event. */
    bool stressed;
};

static void clear_episode(void *episode)
{
    g_free(((struct episode *)episode)->what);
}

static int order_episodes(const void *left, const void *right)
{
    return order_of(((const struct episode *)left)->time_us, ((const struct episode *)right)->time_us);
}

/* Takes `what`. */
static void add_call(GArray *episodes, const struct step *step, GString *what, bool stressed)
{
    static const char *const endings[RESULT_COUNT] = {
        [RESULT_OK] = "acknowledged",
        [RESULT_REFUSED] = "refused",
        [RESULT_THROTTLED] = "throttled",
        [RESULT_UNKNOWN] = "outcome unknown",
    };
    const struct call_record *call = step->call;
    const char *error = call->result != RESULT_OK ? call->error : step->item->error;
    if (call->action != ACTION_RECEIVE)
        g_string_append_printf(what, ": %s after %s ms", endings[step_result(step)],
                               number_format((double)(call->end_us - call->start_us) / 1000).text);
    if (error != NULL)
        g_string_append_printf(what, " (%s)", error);
    if (call->dial || step->item->trace.dial)
        g_string_append(what, call->dial ? ", by a dial" : ", but a dial makes it miss");
    const struct episode episode = {call->end_us,       call->client, g_string_free(what, false),
                                    &step->item->trace, call->line,   stressed};
    g_array_append_val(episodes, episode);
}

static void add_takeover(GArray *episodes, const struct handout *handout)
{
    const struct term_record *term = handout->proof;
    const struct episode episode = {
        .time_us = MIN(term->time_us, handout->receive.call->end_us),
        .who = term->leader,
        .what = g_strdup_printf(
            "Term %" PRIu64 " of shard %u starts after entry %" PRIu64 ", so the %s is lost", term->term,
            term->shard, term->kept_index, handout->cause == CAUSE_LOST_DELETE ? "delete" : "lease"),
    };
    g_array_append_val(episodes, episode);
}

static void add_handout(GArray *episodes, const struct handout *handout)
{
    if (handout->proof != NULL)
        add_takeover(episodes, handout);
    GString *what = g_string_new("Receives it");
    if (handout->place != handout->life->home)
        g_string_append_printf(what, " from %s", handout->place->queue->name);
    g_string_append_printf(what, " for %u s", handout->receive.call->visibility_s);
    if (handout->receive.item->receive_count != 0)
        g_string_append_printf(what, " (count %u)", handout->receive.item->receive_count);
    if (handout->cause != CAUSE_NONE)
        g_string_append_printf(what, ". Duplicate: %c%s", g_ascii_tolower(*cause_titles[handout->cause]),
                               cause_titles[handout->cause] + 1);
    add_call(episodes, &handout->receive, what, handout->cause != CAUSE_NONE);
    STEPS_EACH (use, handout->uses) {
        what = g_string_new("Deletes it");
        if (use->call->action == ACTION_CHANGE)
            g_string_printf(what, "Sets its visibility to %u s", use->item->visibility_s);
        add_call(episodes, use, what, false);
    }
}

static void write_episode(GString *out, const struct episode *episode)
{
    markup_add(out, "<tr class=\"%s\"><td class=n>%.3f<td>%s<td>%s<td class=n>",
               episode->stressed    ? "stress"
               : episode->line == 0 ? "server"
                                    : "",
               (double)episode->time_us / US_PER_S, episode->who != NULL ? episode->who : "", episode->what);
    if (episode->trace != NULL && episode->trace->term != 0)
        g_string_append_printf(out, "%" PRIu64 ":%" PRIu64, episode->trace->term, episode->trace->index);
    g_string_append(out, "<td class=n>");
    if (episode->line != 0)
        g_string_append_printf(out, "%zu", episode->line);
    g_string_append_c(out, '\n');
}

static void write_story(GString *out, const struct life *life, const char *title)
{
    g_autoptr(GArray) episodes = g_array_new(false, false, sizeof(struct episode));
    g_array_set_clear_func(episodes, clear_episode);
    STEPS_EACH (send, life->sends)
        add_call(episodes, send, g_string_new(send == life->sends.first ? "Sends it" : "Sends it again"),
                 false);
    for (size_t i = 0; i < life->handout_count; i++)
        add_handout(episodes, life->handouts[i]);
    g_array_sort(episodes, order_episodes);

    markup_add(out, "<section class=story>\n<h3>%s: message <code>%s</code> in <code>%s</code></h3>\n", title,
               life->key, life->home->queue->name);
    g_string_append(out, "<table>\n<tr><th class=n>Time (s)<th>Who<th class=wide>What<th "
                         "class=n>Term:entry<th class=n>Line\n");
    for (guint i = 0; i < episodes->len; i++) {
        const bool omitted = i >= EPISODES_MAX / 2 && i + EPISODES_MAX / 2 < episodes->len;
        if (!omitted)
            write_episode(out, &g_array_index(episodes, struct episode, i));
        else if (i == EPISODES_MAX / 2)
            g_string_append_printf(out, "<tr class=server><td><td><td>%u more events<td><td>\n",
                                   episodes->len - EPISODES_MAX);
    }
    g_string_append(out, "</table>\n</section>\n");
}

void write_stories(GString *out, const struct lives *lives, const struct verdict *verdict)
{
    g_autoptr(GString) stories = g_string_new(NULL);
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < verdict->breaches->len && g_hash_table_size(told) < BREACH_STORIES_MAX; i++) {
        const struct life *life = g_array_index(verdict->breaches, struct breach, i).life;
        if (life != NULL && g_hash_table_add(told, (void *)life))
            write_story(stories, life, "Violation");
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        g_autoptr(GPtrArray) cases = g_ptr_array_new();
        for (guint i = 0; i < lives->handouts->len; i++) {
            const struct handout *handout = lives->handouts->pdata[i];
            if (handout->cause == cause)
                g_ptr_array_add(cases, handout->life);
        }
        for (guint i = 0; i < MIN(cases->len, STORIES_PER_CAUSE); i++) {
            struct life *life = cases->pdata[(size_t)i * (cases->len - 1) / (STORIES_PER_CAUSE - 1)];
            if (g_hash_table_add(told, life))
                write_story(stories, life, cause_titles[cause]);
        }
    }
    if (stories->len > 0)
        g_string_append_printf(
            out,
            "<h2>Life stories</h2>\n<p>The first and the last duplicate of each cause. A call is shown when "
            "it was answered, with its entry in the shard's log and its line in the history.</p>\n%s",
            stories->str);
}
