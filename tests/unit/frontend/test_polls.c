#include "tests/unit/frontend/rig.h"

enum {
    ID = 5,
    SHORT = 0,
    LONG = 20000,
};

static struct router_poll *receive(struct rig *rig, struct queue *queue, uint32_t max_messages,
                                   uint32_t wait_ms, const char *attempt_id, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    const struct receive_options options = {
        .max_messages = max_messages, .visibility_s = 30, .wait_ms = wait_ms, .attempt_id = attempt_id};
    struct router_poll *poll = router_receive(rig->router, queue, &options, outcome_received, outcome);
    assert_int_equal(outcome->calls, 0);
    return poll;
}

/* Answers the next request, a receive, and returns it. */
static const Pb__PartitionRequest *serve(struct rig *rig, size_t count, uint64_t available)
{
    const struct sent *sent = EXPECT(rig, RECEIVE);
    rig_answer(rig, sent, rig_deliveries(rig, sent, count, available));
    return sent->partition;
}

static struct queue *new_queue(struct rig *rig, uint32_t partitions, bool fifo)
{
    Pb__Queue *record = rig_record(rig, ID, 1, partitions);
    record->settings->fifo = record->settings->dedup_per_group = record->settings->throttle_per_group = fifo;
    return rig_queue(rig, record);
}

static struct queue *empty_queue(struct rig *rig, uint32_t partitions, bool fifo)
{
    struct queue *queue = new_queue(rig, partitions, fifo);
    struct outcome outcome;
    receive(rig, queue, 1, SHORT, NULL, &outcome);
    for (uint32_t i = 0; i < partitions; i++)
        assert_int_equal(serve(rig, 0, 0)->receive->free_if_empty, i > 0);
    assert_outcome(outcome, OK, 0);
    return queue;
}

static void test_a_batch_fills_and_outlives_an_error(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    receive(rig, new_queue(rig, 3, false), 10, SHORT, NULL, &outcome);
    const uint32_t first = serve(rig, 4, 0)->partition;
    rig_refuse(rig, EXPECT(rig, RECEIVE), PB__STATUS__UNAVAILABLE);
    const Pb__PartitionRequest *last = serve(rig, 1, 5);
    assert_int_equal(last->receive->max_messages, 6);
    assert_outcome(outcome, OK, 5);
    assert_int_equal(outcome.numbers[3], 100 * first + 3);
    assert_int_equal(outcome.numbers[4], 100 * last->partition);
}

static void test_a_short_poll_asks_the_ready_or_else_all(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = empty_queue(rig, 3, false);
    struct outcome outcome;
    rig_ready(rig, ID, 1, 1);
    receive(rig, queue, 10, SHORT, NULL, &outcome);
    assert_int_equal(serve(rig, 1, 0)->partition, 1);
    assert_outcome(outcome, OK, 1);

    receive(rig, queue, 10, SHORT, NULL, &outcome);
    rig_refuse(rig, EXPECT(rig, RECEIVE), PB__STATUS__THROTTLED);
    serve(rig, 0, 0);
    serve(rig, 0, 0);
    assert_outcome(outcome, THROTTLED, 0);

    rig->config.short_poll = SHORT_POLL_BLIND;
    receive(rig, queue, 10, SHORT, NULL, &outcome);
    serve(rig, 0, 0);
    assert_outcome(outcome, OK, 0);
}

static void test_a_silent_partition_is_gone_round_and_its_messages_given_back(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = new_queue(rig, 3, false);
    struct outcome outcome;
    receive(rig, queue, 1, SHORT, NULL, &outcome);
    const struct sent *silent = EXPECT(rig, RECEIVE);
    rig_pass(rig, rig->config.election_timeout_ms);
    serve(rig, 1, 9);
    assert_outcome(outcome, OK, 1);
    for (int i = 0; i < 3; i++) {
        receive(rig, queue, 1, SHORT, NULL, &outcome);
        assert_int_not_equal(serve(rig, 1, 9)->partition, silent->partition->partition);
    }
    rig_answer(rig, silent, rig_deliveries(rig, silent, 1, 0));
    assert_int_equal(EXPECT(rig, CHANGE_VISIBILITY)->partition->partition, silent->partition->partition);
}

static void test_a_short_poll_waits_out_an_election_and_no_longer(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = empty_queue(rig, 3, false);
    struct outcome outcome;
    rig_close(rig, 1);
    receive(rig, queue, 1, SHORT, NULL, &outcome);
    serve(rig, 0, 0);
    serve(rig, 0, 0);
    assert_int_equal(outcome.calls, 0);
    rig_pass(rig, rig->config.election_timeout_ms);
    assert_outcome(outcome, OK, 0);
    rig_lead(rig, 2, 1, 2, 2);
    assert_quiet(rig);
}

static void test_only_as_many_wake_as_there_are_messages_for(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = empty_queue(rig, 3, false);
    struct outcome outcomes[4];
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        receive(rig, queue, 2, LONG, NULL, &outcomes[i]);
    rig_pass(rig, LONG - 1);
    assert_quiet(rig);

    rig_ready(rig, ID, 2, 3);
    assert_int_equal(rig->sent.length, 2);
    serve(rig, 2, 1);
    serve(rig, 1, 0);
    assert_quiet(rig);
    rig_pass(rig, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        assert_outcome(outcomes[i], OK, 2 - MIN(i, 2));
}

static void test_a_long_poll_pays_each_partition_at_most_once(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    receive(rig, empty_queue(rig, 3, true), 1, LONG, NULL, &outcome);
    static const struct {
        uint32_t partition;
        bool paid;
        bool free_if_empty;
    } claims[] = {{1, false, false}, {1, true, true}, {2, false, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++) {
        rig_ready(rig, ID, claims[i].partition, 1);
        const Pb__PartitionRequest *claim = serve(rig, 0, 0);
        assert_int_equal(claim->paid, claims[i].paid);
        assert_int_equal(claim->receive->free_if_empty, claims[i].free_if_empty);
    }
}

static void test_an_abandoned_poll_passes_its_message_on(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = empty_queue(rig, 1, false);
    struct outcome parked, claiming, patient;
    router_abandon(receive(rig, queue, 1, LONG, NULL, &parked));
    struct router_poll *poll = receive(rig, queue, 1, LONG, NULL, &claiming);
    receive(rig, queue, 1, LONG, NULL, &patient);
    rig_ready(rig, ID, 0, 1);
    router_abandon(poll);
    serve(rig, 1, 0);
    const struct sent *change = EXPECT(rig, CHANGE_VISIBILITY);
    assert_int_equal(change->partition->change_visibility->changes[0]->visibility_s, 0);
    assert_true(change->partition->change_visibility->changes[0]->unread);
    rig_answer(rig, change, rig_items(rig, change, 1, 1));
    serve(rig, 1, 0);
    assert_outcome(patient, OK, 1);
    assert_int_equal(parked.calls + claiming.calls, 0);
}

static void test_a_long_poll_probes_a_full_partition_each_second(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    struct router_poll *poll = receive(rig, new_queue(rig, 1, false), 1, LONG, NULL, &outcome);
    rig_refuse(rig, EXPECT(rig, RECEIVE), PB__STATUS__OVER_LIMIT);
    rig_pass(rig, 999);
    assert_quiet(rig);
    rig_pass(rig, 1);
    router_stop_waiting(poll);
    rig_refuse(rig, EXPECT(rig, RECEIVE), PB__STATUS__OVER_LIMIT);
    assert_outcome(outcome, OK, 0);
}

static void test_an_old_in_flight_figure_is_checked_before_refusing(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = empty_queue(rig, 2, false);
    struct outcome outcome;
    rig_ready(rig, ID, 0, 1);
    receive(rig, queue, 1, SHORT, NULL, &outcome);
    const struct sent *sent = EXPECT(rig, RECEIVE);
    Pb__PartitionResponse *full = rig_deliveries(rig, sent, 1, 0);
    full->in_flight = 120000;
    rig_answer(rig, sent, full);

    rig_ready(rig, ID, 1, 1);
    receive(rig, queue, 1, SHORT, NULL, &outcome);
    sent = EXPECT(rig, RECEIVE);
    assert_int_equal(sent->partition->receive->in_flight_elsewhere, 120000);
    rig_refuse(rig, sent, PB__STATUS__OVER_LIMIT);
    assert_int_equal(serve(rig, 0, 0)->partition, 0);
    assert_int_equal(serve(rig, 1, 0)->receive->in_flight_elsewhere, 0);
    assert_outcome(outcome, OK, 1);
}

static void test_a_delete_ends_parked_polls(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    receive(rig, empty_queue(rig, 3, false), 1, LONG, NULL, &outcome);
    rig_announce(rig, ID, NULL);
    rig_refuse(rig, rig_take(rig), PB__STATUS__NO_SUCH_QUEUE);
    assert_outcome(outcome, NO_SUCH_QUEUE, 0);
}

static void test_deliveries_name_the_incarnation_that_made_them(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    receive(rig, new_queue(rig, 3, false), 1, SHORT, NULL, &outcome);
    rig_refuse(rig, EXPECT(rig, RECEIVE), PB__STATUS__NO_SUCH_QUEUE);
    rig_answer_catalog(rig, rig_take(rig), rig_record(rig, ID + 1, 1, 3));
    serve(rig, 1, 0);
    assert_outcome(outcome, OK, 1);
    assert_int_equal(outcome.queue_id, ID + 1);
}

static void test_nothing_overtakes_a_damaged_fifo_message(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    receive(rig, new_queue(rig, 1, true), 3, SHORT, NULL, &outcome);
    const struct sent *sent = EXPECT(rig, RECEIVE);
    Pb__PartitionResponse *body = rig_deliveries(rig, sent, 3, 0);
    body->deliveries[1]->message->checksum ^= 1;
    rig_answer(rig, sent, body);
    assert_outcome(outcome, OK, 1);
    const Pb__ReceiptsRequest *withheld = EXPECT(rig, CHANGE_VISIBILITY)->partition->change_visibility;
    assert_int_equal(withheld->n_changes, 2);
    for (size_t i = 0; i < withheld->n_changes; i++) {
        assert_true(withheld->changes[i]->unread);
        assert_int_equal(withheld->changes[i]->visibility_s, sent->partition->receive->visibility_s);
    }
}

static void test_an_empty_attempt_is_logged_once(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    receive(rig, new_queue(rig, 2, true), 10, LONG, "try", &outcome);
    assert_true(serve(rig, 0, 0)->receive->replay_only);
    assert_true(serve(rig, 0, 0)->receive->replay_only);
    rig_pass(rig, LONG);
    assert_true(serve(rig, 0, 0)->receive->remember_empty);
    assert_outcome(outcome, OK, 0);
    assert_quiet(rig);
}

static void test_replays_are_merged_and_end_the_call(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = new_queue(rig, 3, true);
    for (size_t each = 0; each <= 2; each += 2) {
        struct outcome outcome;
        receive(rig, queue, 10, LONG, "try", &outcome);
        for (int dry_run = 1; dry_run >= 0; dry_run--) {
            for (int i = 0; i < 2; i++) {
                const struct sent *sent = EXPECT(rig, RECEIVE);
                Pb__PartitionResponse *body = rig_deliveries(rig, sent, dry_run ? 0 : each, 9);
                body->replayed = true;
                rig_answer(rig, sent, body);
            }
            assert_int_equal(serve(rig, 0, 9)->receive->dry_run, dry_run);
        }
        assert_outcome(outcome, OK, 2 * each);
    }
}

static void test_each_ready_fifo_group_wakes_a_poll(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = empty_queue(rig, 1, true);
    struct outcome outcomes[4];
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        receive(rig, queue, 10, LONG, NULL, &outcomes[i]);
    rig_ready(rig, ID, 0, 3);
    for (int i = 0; i < 3; i++)
        EXPECT(rig, RECEIVE);
    assert_quiet(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_each_ready_fifo_group_wakes_a_poll),
        RIG_TEST(test_a_batch_fills_and_outlives_an_error),
        RIG_TEST(test_a_short_poll_asks_the_ready_or_else_all),
        RIG_TEST(test_a_silent_partition_is_gone_round_and_its_messages_given_back),
        RIG_TEST(test_a_short_poll_waits_out_an_election_and_no_longer),
        RIG_TEST(test_only_as_many_wake_as_there_are_messages_for),
        RIG_TEST(test_a_long_poll_pays_each_partition_at_most_once),
        RIG_TEST(test_an_abandoned_poll_passes_its_message_on),
        RIG_TEST(test_a_long_poll_probes_a_full_partition_each_second),
        RIG_TEST(test_an_old_in_flight_figure_is_checked_before_refusing),
        RIG_TEST(test_a_delete_ends_parked_polls),
        RIG_TEST(test_deliveries_name_the_incarnation_that_made_them),
        RIG_TEST(test_nothing_overtakes_a_damaged_fifo_message),
        RIG_TEST(test_an_empty_attempt_is_logged_once),
        RIG_TEST(test_replays_are_merged_and_end_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
