#include "common/http/stalls.h"

#include <stdbool.h>

enum {
    BUSY_RUNS_PER_SEARCH = 32
};

void stalls_watch(struct stalls *stalls, struct stall_watch *watch, struct MHD_Connection *connection)
{
    *watch = (struct stall_watch){.link.data = connection};
    g_queue_push_tail_link(&stalls->watched, &watch->link);
}

void stalls_unwatch(struct stalls *stalls, struct stall_watch *watch)
{
    if (g_steal_pointer(&watch->link.data) != NULL)
        g_queue_unlink(&stalls->watched, &watch->link);
}

/* The only way to ask is to take a record's worth of the buffer. So that a long upload keeps its room, it is
 * asked half as often each time. */
static bool is_full(struct stall_watch *watch)
{
    watch->searches++;
    return (watch->searches & (watch->searches - 1)) == 0 &&
           MHD_set_connection_value(watch->link.data, MHD_POSTDATA_KIND, "", "") == MHD_NO;
}

void stalls_search(struct stalls *stalls, uint64_t delay_ms, void (*found)(struct MHD_Connection *connection))
{
    stalls->busy_runs = delay_ms == 0 ? stalls->busy_runs + 1 : 0;
    if (stalls->busy_runs < BUSY_RUNS_PER_SEARCH)
        return;
    stalls->busy_runs = 0;
    for (GList *link = stalls->watched.head, *next; link != NULL; link = next) {
        next = link->next;
        struct stall_watch *watch = (struct stall_watch *)link;
        if (is_full(watch)) {
            found(link->data);
            stalls_unwatch(stalls, watch);
        }
    }
}
