#include "common/runtime/loop.h"

#include <openssl/rand.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "common/base/check.h"
#include "common/base/order.h"
#include "common/runtime/heap.h"

static const int stop_signals[] = {SIGTERM, SIGINT};

struct loop {
    struct env env;       /* First, so that it leads to its loop. */
    GThreadPool *sweeper; /* NULL until something is discarded. */
    uv_loop_t uv;
    uv_prepare_t turn_end;
    uv_timer_t alarm; /* Only wakes the loop: the env's timers fire at the end of the turn. */
    struct heap_watch heap;
    uv_signal_t signals[G_N_ELEMENTS(stop_signals)];
    loop_hook *flush;
    void *flush_context;
    loop_hook *stop;
    void *stop_context;
    bool stopping;
};

static void prepare_process(void)
{
    ASSERT(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    struct rlimit files;
    ASSERT(getrlimit(RLIMIT_NOFILE, &files) == 0);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static GRand *seeded_random(void)
{
    guint32 seed[8];
    ASSERT(RAND_bytes((unsigned char *)seed, sizeof seed) == 1);
    return g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
}

static void wake(G_GNUC_UNUSED uv_timer_t *alarm)
{
}

static void end_turn(uv_prepare_t *turn_end)
{
    struct loop *loop = turn_end->loop->data;
    loop_set_clocks(loop);
    env_run_timers(&loop->env);
    if (loop->flush != NULL)
        loop->flush(loop->flush_context);

    const struct timer *next = tree_first(loop->env.timers);
    if (next != NULL)
        uv_timer_start(&loop->alarm, wake, next->due_ms - MIN(next->due_ms, loop->env.now_ms), 0);
    if (loop->stopping)
        uv_stop(&loop->uv);
}

struct garbage {
    GDestroyNotify destroy;
    void *pointer;
    atomic_bool passed; /* The pool orders the hand-over too, but out of ThreadSanitizer's sight. */
};

static void sweep(void *task, G_GNUC_UNUSED void *unused)
{
    g_autofree struct garbage *garbage = task;
    ASSERT(garbage->passed);
    garbage->destroy(garbage->pointer);
}

static void discard(struct env *env, GDestroyNotify destroy, void *pointer)
{
    struct loop *loop = (struct loop *)env;
    if (loop->sweeper == NULL)
        loop->sweeper = g_thread_pool_new(sweep, NULL, 1, true, NULL);
    struct garbage *garbage = g_memdup2(&(struct garbage){destroy, pointer, false}, sizeof *garbage);
    garbage->passed = true;
    g_thread_pool_push(loop->sweeper, garbage, NULL);
}

struct loop *loop_new(void)
{
    prepare_process();
    struct loop *loop = g_new0(struct loop, 1);
    ASSERT(uv_loop_init(&loop->uv) == 0);
    loop->uv.data = loop;
    env_init(&loop->env, seeded_random());
    loop->env.stopwatch_us = g_get_monotonic_time;
    loop->env.discard = discard;
    loop_set_clocks(loop);
    uv_timer_init(&loop->uv, &loop->alarm);
    heap_watch_start(&loop->heap, &loop->uv);
    uv_prepare_init(&loop->uv, &loop->turn_end);
    uv_prepare_start(&loop->turn_end, end_turn);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        uv_signal_init(&loop->uv, &loop->signals[i]);
    return loop;
}

void loop_free(struct loop *loop)
{
    uv_close((uv_handle_t *)&loop->turn_end, NULL);
    uv_close((uv_handle_t *)&loop->alarm, NULL);
    uv_close((uv_handle_t *)&loop->heap.timer, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        uv_close((uv_handle_t *)&loop->signals[i], NULL);
    uv_run(&loop->uv, UV_RUN_NOWAIT);
    ASSERT(uv_loop_close(&loop->uv) == 0);
    if (loop->sweeper != NULL)
        g_thread_pool_free(loop->sweeper, false, true);
    env_fini(&loop->env);
    g_free(loop);
}

struct env *loop_env(struct loop *loop)
{
    return &loop->env;
}

uv_loop_t *loop_uv(struct loop *loop)
{
    return &loop->uv;
}

void loop_set_clocks(struct loop *loop)
{
    uv_update_time(&loop->uv);
    loop->env.now_ms = uv_now(&loop->uv) + 1;
    loop->env.wall_ms = (uint64_t)(g_get_real_time() / 1000 + loop->env.wall_skew_ms);
}

void loop_on_flush(struct loop *loop, loop_hook *flush, void *context)
{
    loop->flush = flush;
    loop->flush_context = context;
}

static void signalled(uv_signal_t *handle, G_GNUC_UNUSED int number)
{
    struct loop *loop = handle->loop->data;
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        uv_signal_stop(&loop->signals[i]);
    loop_set_clocks(loop);
    loop->stop(loop->stop_context);
}

void loop_on_signal(struct loop *loop, loop_hook *stop, void *context)
{
    loop->stop = stop;
    loop->stop_context = context;
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        uv_signal_start(&loop->signals[i], signalled, stop_signals[i]);
}

void loop_run(struct loop *loop)
{
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    loop->stopping = false;
}

void loop_stop(struct loop *loop)
{
    loop->stopping = true;
}

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

void loop_close_handle(void *handle)
{
    uv_close(handle, free_handle);
}
