/* Logs the clock of a shard that has no other commands to carry it. */
#include "storage-node/shard/state.h"

static void log_clock(void *context)
{
    struct shard *shard = context;
    if (shard_accepts(shard) && shard_now_ms(shard) >= shard->time_ms + CLOCK_LOG_INTERVAL_MS / 2)
        shard_log(shard, NULL, &(Pb__Command)PB__COMMAND__INIT, RELEASE_COMMITTED, NULL);
    if (shard_now_ms(shard) < shard->keep_time_until_ms)
        shard_keep_time(shard, 0);
}

void shard_keep_time(struct shard *shard, uint64_t until_ms)
{
    shard->keep_time_until_ms = MAX(shard->keep_time_until_ms, until_ms);
    timer_advance(shard->context->env, &shard->clock_timer, CLOCK_LOG_INTERVAL_MS, log_clock, shard);
}
