/* heap.h: gives freed memory back to the kernel once the process is quiet.
 *
 * tcmalloc keeps it for long, which spares a busy process its page faults. */
#pragma once

#include <uv.h>

struct heap_watch {
    uv_timer_t timer; /* First. Close it to end the watch. */
    clock_t used;     /* CPU time, at the last look. */
};

void heap_watch_start(struct heap_watch *watch, uv_loop_t *loop);
