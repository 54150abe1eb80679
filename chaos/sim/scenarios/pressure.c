/* Disks and memory that are full, and disks that are slow. */
#include "chaos/sim/scenarios/plays.h"
#include "chaos/sim/scenarios/stage.h"

enum {
    BACKLOG_MAX = 200000
};

static Pb__Status try_send(struct stage *stage)
{
    return run_await(stage->run, stage_start_send(stage, NULL))->status;
}

static void expect_only_sends_refused(struct stage *stage)
{
    EXPECT(try_send(stage) == PB__STATUS__FULL);
    struct delivery *delivery = stage_receive_one(stage, 5);
    EXPECT(delivery != NULL);
    stage_succeed(stage, stage_start_delete(stage, delivery));
}

/* The ending sends again, which shows that the refusals clear by themselves. */
void play_full_disks(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, false);
    stage_send_one(&stage);
    for (struct server *node = stage.a1; node <= stage.c1; node++)
        disk_set_full(node->disk, true);
    AWAIT(&stage, survey_event(stage.world, "budget_spent") == ZONE_COUNT);
    expect_only_sends_refused(&stage);
    stage_end(&stage);
}

void play_full_memory(struct sim_run *run)
{
    struct stage stage;
    struct world_options options = stage_options();
    options.settings.memory_budget_mib = 1;
    stage_build(&stage, run, &options, false);
    stage_begin(&stage);
    for (Pb__Status status = PB__STATUS__OK; status != PB__STATUS__FULL;) {
        REACHED(stage.queue->messages->len < BACKLOG_MAX);
        struct sim_call send = {.kind = CALL_SEND, .subject = stage.queue, .count = BATCH_MAX};
        for (size_t i = 0; i < send.count; i++)
            send.messages[i] = history_add_message(run->history, stage.queue, "");
        status = run_await(run, call_start(run->caller, &send))->status;
    }
    expect_only_sends_refused(&stage);
    stage_end(&stage);
}

/* A follower's stall causes no election. A leader's does, and the send that met it still succeeds. */
void play_disk_stall(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, false);
    const uint64_t term = stage_term(&stage);
    disk_set_stalled(stage.c1->disk, true);
    struct sim_message *message = stage_send_one(&stage);
    stage_wait(&stage, 3 * SECOND);
    REACHED(!holds(stage.c1, message));
    EXPECT(stage_term(&stage) == term);
    disk_set_stalled(stage.c1->disk, false);
    run_await_settled(run);

    disk_set_stalled(stage.b1->disk, true);
    message = stage_send_one(&stage);
    REACHED(!holds(stage.b1, message));
    EXPECT(survey_leader(stage.world, QUEUE_SHARD) != stage.b1);
    stage_end(&stage);
}

/* A read that takes four election timeouts holds up neither heartbeats nor other calls. */
void play_cold_read(struct sim_run *run)
{
    struct stage stage;
    struct world_options options = stage_options();
    options.settings.cache_mib = 0;
    stage_build(&stage, run, &options, false);
    stage_begin(&stage);
    const struct sim_message *message = stage_send_one(&stage);
    const uint64_t term = stage_term(&stage);
    const uint64_t read_us = 4 * MILLISECOND * options.settings.election_timeout_ms;
    stage_wait(&stage, SECOND);

    disk_set_slowness(stage.b1->disk, 0, read_us);
    struct sim_call *receive = stage_start_receive(&stage, 5);
    stage_wait(&stage, 10 * MILLISECOND);
    stage_send_one(&stage);
    EXPECT(receive->ended_us == NEVER);
    stage_succeed(&stage, receive);
    REACHED(receive->ended_us - receive->started_us >= read_us);
    EXPECT(receive->count == 1 && receive->deliveries[0]->message == message && stage_term(&stage) == term);
    stage_end(&stage);
}
