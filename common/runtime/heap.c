#include "common/runtime/heap.h"

#include <gperftools/malloc_extension_c.h>

enum {
    INTERVAL_S = 1,
    QUIET_CPU_PERCENT = 5,
};

static void look(uv_timer_t *timer)
{
    struct heap_watch *watch = (struct heap_watch *)timer;
    const clock_t before = watch->used;
    watch->used = clock();
    if (watch->used - before >= INTERVAL_S * CLOCKS_PER_SEC / 100 * QUIET_CPU_PERCENT)
        return;
#ifdef TERCET_TCMALLOC
    MallocExtension_ReleaseFreeMemory();
#endif
}

void heap_watch_start(struct heap_watch *watch, uv_loop_t *loop)
{
    const uint64_t interval_ms = (uint64_t)INTERVAL_S * 1000;
    watch->used = clock();
    uv_timer_init(loop, &watch->timer);
    uv_timer_start(&watch->timer, look, interval_ms, interval_ms);
}
