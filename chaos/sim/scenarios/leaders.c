/* Leaders that are cut off, deposed, or wrong about the time. */
#include "chaos/sim/scenarios/plays.h"
#include "chaos/sim/scenarios/stage.h"

#define MINUTE_MS INT64_C(60000)
#define YEAR_MS (MINUTE_MS * 60 * 24 * 365)

/* Starts a send that the leader, cut off from its peers, can write but never commit. */
static struct sim_call *strand_a_send(struct stage *stage)
{
    split_start(stage->b1, NULL, CUT_BOTH_WAYS | CUT_PEERS_ONLY);
    struct sim_call *send = stage_start_send(stage, NULL);
    AWAIT(stage, holds(stage->b1, send->messages[0]));
    REACHED(!holds(stage->a1, send->messages[0]) && !holds(stage->c1, send->messages[0]));
    return send;
}

/* Only committed sends are receivable, and a handle from a lost receive touches nothing else. */
void play_uncommitted_delivery(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, false);
    const struct sim_message *committed = stage_send_one(&stage);
    strand_a_send(&stage);
    struct delivery *lost = stage_receive_expected(&stage, committed, 5);
    EXPECT(stage_receive_one(&stage, 5) == NULL);
    REACHED(survey_leader(stage.world, QUEUE_SHARD) == stage.b1);

    server_stop(stage.fe1, DEPARTURE_CRASH); /* So that nobody sends it again. */
    server_stop(stage.b1, DEPARTURE_CRASH);
    stage.via = stage.fe2;
    stage_await_successor(&stage, stage.b1);
    const struct delivery *duplicate = stage_receive_expected(&stage, committed, 5);
    EXPECT(duplicate->handle.term > lost->handle.term);
    stage_send_one(&stage);
    stage_succeed(&stage, stage_start_delete(&stage, lost));
    const Pb__Counts counts = stage_count_messages(&stage);
    EXPECT(counts.visible == 1 && counts.in_flight == 1);
    stage_end(&stage);
}

static bool is_send_at(const struct passage *passage, void *node)
{
    return passage->to == node && partition_request(passage, PB__PARTITION_REQUEST__KIND_SEND) != NULL;
}

/* A repeat of an uncommitted send waits for it, and is stored itself if that is lost. */
void play_uncommitted_dedup(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, true);
    const struct sim_call *first = strand_a_send(&stage);
    server_stop(stage.fe1, DEPARTURE_CRASH);

    const struct tap *repeats = stage_tap(&stage, (struct tap){.test = is_send_at, .context = stage.b1});
    stage.via = stage.fe2;
    struct sim_call *repeat = stage_start_send(&stage, first->messages[0]);
    stage_wait(&stage, 50 * MILLISECOND);
    REACHED(repeats->count == 1 && survey_leader(stage.world, QUEUE_SHARD) == stage.b1);
    EXPECT(repeat->ended_us == NEVER);

    stage_succeed(&stage, repeat);
    stage_receive_expected(&stage, repeat->messages[0], 1);
    stage_end(&stage);
}

static bool is_delete_at_leader(const struct passage *passage, void *context)
{
    struct server *node = context;
    return passage->to == &node->process &&
           partition_request(passage, PB__PARTITION_REQUEST__KIND_DELETE_MESSAGES) != NULL &&
           survey_replica(node, QUEUE_SHARD, &node->world->arena)->leader;
}

/* A leader that does not know that it has been deposed may not call a handle expired. */
void play_deposed_leader(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, true);
    const struct sim_message *message = stage_send_one(&stage);
    struct delivery *delivery = stage_receive_expected(&stage, message, 2);

    /* fe2 goes on believing in b1, which sleeps through an election and an extension of the lease. */
    split_start(stage.fe2, stage.a1, CUT_BOTH_WAYS);
    split_start(stage.fe2, stage.c1, CUT_BOTH_WAYS);
    split_start(stage.b1, NULL, CUT_BOTH_WAYS | CUT_PEERS_ONLY);
    process_set_frozen(&stage.b1->process, true);
    stage_await_successor(&stage, stage.b1);
    const struct sim_call extension = {.kind = CALL_CHANGE,
                                       .subject = stage.queue,
                                       .frontend = stage.fe1,
                                       .count = 1,
                                       .deliveries = {delivery},
                                       .visibility_s = 10};
    stage_succeed(&stage, call_start(run->caller, &extension));
    stage_wait(&stage, 2 * SECOND);

    const struct tap *deletes =
        stage_tap(&stage, (struct tap){.test = is_delete_at_leader, .context = stage.b1});
    stage.via = stage.fe2;
    struct sim_call *delete = stage_start_delete(&stage, delivery);
    stage_wait(&stage, 10 * MILLISECOND);
    process_set_frozen(&stage.b1->process, false);
    stage_wait(&stage, 100 * MILLISECOND);
    REACHED(deletes->count == 1);
    EXPECT(delete->ended_us == NEVER);
    world_heal(stage.world);
    stage_succeed(&stage, delete);
    stage_end(&stage);
}

static bool is_response_to(const struct passage *passage, void *frontend)
{
    return passage->to == frontend && passage->envelope->kind_case == PB__ENVELOPE__KIND_RESPONSE;
}

/* A retried receive does not bring what is behind a message that another receive has taken since. */
void play_late_retry(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, true);
    const struct sim_message *first = stage_send_one(&stage);
    const struct sim_message *second = stage_send_one(&stage);
    REACHED(g_str_equal(first->group, second->group));

    struct tap *answers =
        stage_tap(&stage, (struct tap){.test = is_response_to, .context = stage.fe1, .withholds = true});
    const struct sim_call both = {.kind = CALL_RECEIVE,
                                  .subject = stage.queue,
                                  .frontend = stage.fe1,
                                  .max_messages = 2,
                                  .visibility_s = 1};
    struct sim_call *late = call_start(run->caller, &both);
    stage_wait(&stage, 1200 * MILLISECOND);
    REACHED(answers->count == 1 && late->ended_us == NEVER);

    stage.via = stage.fe2;
    stage_succeed(&stage, stage_start_delete(&stage, stage_receive_expected(&stage, first, 5)));
    answers->withholds = false;
    server_stop(stage.b1, DEPARTURE_CRASH);
    EXPECT(stage_succeed(&stage, late)->count == 0);
    stage_receive_expected(&stage, second, 1);
    stage_end(&stage);
}

static void expect_lease_and_dedup(struct stage *stage, struct sim_message *original)
{
    EXPECT(stage_receive_one(stage, 1) == NULL);
    EXPECT(stage_succeed(stage, stage_start_send(stage, original))->messages[0]->stored == OUTCOME_REFUSED);
    EXPECT(stage_count_messages(stage).in_flight == 1);
}

/* A lease, a deduplication id and a message's retention outlast a slow leader and then a fast one. */
void play_leader_clock(struct sim_run *run)
{
    struct stage stage;
    stage_open(&stage, run, true);
    stage.b1->process.wall_skew_ms = -MINUTE_MS;
    stage_wait(&stage, SECOND);
    struct sim_message *message = stage_send_one(&stage);
    const struct delivery *delivery = stage_receive_expected(&stage, message, 10);

    server_stop(stage.b1, DEPARTURE_CRASH);
    stage_await_successor(&stage, stage.b1)->process.wall_skew_ms = YEAR_MS;
    stage_wait(&stage, SECOND);
    expect_lease_and_dedup(&stage, message);
    REACHED(survey_leader(stage.world, QUEUE_SHARD)->process.wall_skew_ms == YEAR_MS);

    server_start(stage.b1);
    stage_wait(&stage, delivery->receive->started_us + 9900 * MILLISECOND - run->scheduler->now_us);
    expect_lease_and_dedup(&stage, message);
    stage_wait(&stage, 2 * SECOND);
    stage_receive_expected(&stage, message, 1);
    stage_end(&stage);
}
