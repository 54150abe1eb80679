/* Sends, deletes and counts. */
#include "tests/unit/frontend/rig.h"

enum {
    ID = 5
};

/* One message for each letter, in the group of that name; a dash has none. */
static void send_to(struct rig *rig, struct queue *queue, const char *groups, struct outcome *outcome)
{
    Pb__Message **messages = record_new_list(&rig->arena, &pb__message__descriptor, strlen(groups));
    for (size_t i = 0; groups[i] != '\0'; i++) {
        messages[i]->group = groups[i] == '-' ? "" : arena_printf(&rig->arena, "%c", groups[i]);
        messages[i]->dedup_id = arena_printf(&rig->arena, "%zu", i);
    }
    *outcome = (struct outcome){0};
    router_send(rig->router, queue, messages, strlen(groups), outcome_items, outcome);
}

static uint32_t partition_of(const char *group)
{
    return placement_partition(ID, placement_group_hash(group), 8);
}

static struct queue *spread_fifo(struct rig *rig, bool per_group)
{
    Pb__Queue *record = rig_record(rig, ID, 1, 8);
    record->settings->fifo = true;
    record->settings->dedup_per_group = per_group;
    record->settings->throttle_per_group = per_group;
    return rig_queue(rig, record);
}

static void test_sends_rotate_among_the_best_kept_partitions(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = rig_queue(rig, rig_record(rig, ID, 1, 3));
    struct outcome outcome;
    rig_lead(rig, 2, 2, 1, 2);
    unsigned calls[3] = {0};
    for (int i = 0; i < 6; i++) {
        send_to(rig, queue, "---", &outcome);
        const struct sent *sent = EXPECT(rig, SEND);
        assert_int_equal(sent->partition->send->n_messages, 3);
        calls[sent->partition->partition]++;
        rig_answer(rig, sent, rig_items(rig, sent, 3, 3));
    }
    assert_memory_equal(calls, ((unsigned[]){3, 0, 3}), sizeof calls);
}

static void test_overlapping_sends_keep_to_one_zone_for_a_while(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = rig_queue(rig, rig_record(rig, ID, 1, 3));
    struct outcome outcome;
    for (int i = 0; i < 2; i++) {
        send_to(rig, queue, "-", &outcome);
        EXPECT(rig, SEND);
    }
    unsigned spells[3] = {0};
    for (int spell = 0; spell < 6; spell++) {
        send_to(rig, queue, "-", &outcome);
        send_to(rig, queue, "-", &outcome);
        const uint32_t partition = EXPECT(rig, SEND)->partition->partition;
        assert_int_equal(EXPECT(rig, SEND)->partition->partition, partition);
        spells[partition]++;
        rig_pass(rig, 50);
    }
    assert_memory_equal(spells, ((unsigned[]){2, 2, 2}), sizeof spells);
}

static void test_groups_go_apart_and_results_come_in_order(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    assert_int_not_equal(partition_of("a"), partition_of("b"));
    send_to(rig, spread_fifo(rig, true), "aba", &outcome);
    const struct sent *first = EXPECT(rig, SEND);
    assert_int_equal(first->partition->partition, partition_of("a"));
    assert_string_equal(first->partition->send->messages[1]->dedup_id, "2");
    assert_false(first->partition->paid);

    rig_refuse(rig, EXPECT(rig, SEND), PB__STATUS__THROTTLED);
    rig_answer(rig, first, rig_items(rig, first, 2, 2));
    assert_outcome(outcome, OK, 3);
    assert_int_equal(outcome.statuses[1], PB__STATUS__THROTTLED);
    assert_int_equal(outcome.numbers[2], 100 * partition_of("a") + 1);
}

/* One letter for each key: the group that has it. */
static void answer_gate(struct rig *rig, const struct sent *gate, const char *groups)
{
    assert_int_equal(gate->partition->gate->n_keys, strlen(groups));
    Pb__PartitionResponse *owners = rig_items(rig, gate, strlen(groups), 0);
    for (size_t i = 0; groups[i] != '\0'; i++)
        owners->items[i]->group_hash = placement_group_hash((char[]){groups[i], '\0'});
    rig_answer(rig, gate, owners);
}

static void answer_probe(struct rig *rig, const struct sent *probe, Pb__Status status)
{
    Pb__PartitionResponse *body = rig_items(rig, probe, 1, 0);
    body->items[0]->status = status;
    rig_answer(rig, probe, body);
}

static void test_an_id_of_another_group_is_probed_after_the_sends(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    send_to(rig, spread_fifo(rig, false), "ab", &outcome);
    const struct sent *gate = EXPECT(rig, GATE);
    assert_false(gate->partition->paid);
    answer_gate(rig, gate, "aa");

    const struct sent *sent = EXPECT(rig, SEND);
    assert_true(sent->partition->paid);
    assert_quiet(rig);
    rig_answer(rig, sent, rig_items(rig, sent, 1, 1));
    const struct sent *probe = EXPECT(rig, PROBE);
    assert_int_equal(probe->partition->partition, partition_of("a"));
    assert_int_equal(probe->partition->probe->keys[0]->group_hash, placement_group_hash("a"));
    rig_answer(rig, probe, rig_items(rig, probe, 1, 1));
    assert_outcome(outcome, OK, 2);
    assert_int_equal(outcome.numbers[1], outcome.numbers[0]);
}

static void test_a_probe_waits_for_an_original_on_its_way_but_not_for_ever(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = spread_fifo(rig, false);
    const uint64_t arrivals_ms[] = {100, ENV_NEVER};
    for (size_t i = 0; i < G_N_ELEMENTS(arrivals_ms); i++) {
        struct outcome outcome;
        send_to(rig, queue, "b", &outcome);
        for (uint64_t ms = 0; ms < 2 * rig->config.request_timeout_ms; ms++, rig_pass(rig, 1)) {
            if (rig->sent.length == 0)
                continue;
            answer_gate(rig, EXPECT(rig, GATE), "a");
            answer_probe(rig, EXPECT(rig, PROBE),
                         ms >= arrivals_ms[i] ? PB__STATUS__OK : PB__STATUS__UNAVAILABLE);
        }
        assert_int_equal(outcome.calls, 1);
        assert_int_equal(outcome.status, i == 0 ? PB__STATUS__OK : PB__STATUS__UNAVAILABLE);
    }
}

static void test_a_repeat_is_stored_once_a_purge_has_freed_its_id(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    send_to(rig, spread_fifo(rig, false), "bb", &outcome);
    answer_gate(rig, EXPECT(rig, GATE), "ba");
    rig_refuse(rig, EXPECT(rig, SEND), PB__STATUS__UNAVAILABLE);
    answer_probe(rig, EXPECT(rig, PROBE), PB__STATUS__UNAVAILABLE);
    rig_pass(rig, 5);

    const struct sent *gate = EXPECT(rig, GATE);
    assert_true(gate->partition->paid);
    assert_int_equal(gate->partition->gate->keys[0]->group_hash, placement_group_hash("b"));
    answer_gate(rig, gate, "b");
    const struct sent *sent = EXPECT(rig, SEND);
    assert_int_equal(sent->partition->partition, partition_of("b"));
    assert_int_equal(sent->partition->send->n_messages, 1);
    assert_string_equal(sent->partition->send->messages[0]->dedup_id, "1");
    rig_answer(rig, sent, rig_items(rig, sent, 1, 1));
    assert_outcome(outcome, UNAVAILABLE, 2);
    assert_int_equal(outcome.statuses[1], PB__STATUS__OK);
}

static void test_a_repeat_is_never_stored_behind_a_later_message_of_its_group(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    send_to(rig, spread_fifo(rig, false), "bb", &outcome);
    answer_gate(rig, EXPECT(rig, GATE), "ab");
    const struct sent *sent = EXPECT(rig, SEND);
    rig_answer(rig, sent, rig_items(rig, sent, 1, 1));
    for (; outcome.calls == 0; rig_pass(rig, 250))
        answer_probe(rig, EXPECT(rig, PROBE), PB__STATUS__UNAVAILABLE);
    assert_outcome(outcome, UNAVAILABLE, 2);
}

static void test_a_delete_pays_at_the_gate_and_a_visibility_change_does_not(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = spread_fifo(rig, false);
    struct outcome outcome = {0};
    Pb__ReceiptChange **changes = record_new_list(&rig->arena, &pb__receipt_change__descriptor, 1);
    changes[0]->receipt = record_new(&rig->arena, &pb__receipt__descriptor);
    changes[0]->receipt->partition = 6;
    router_delete(rig->router, queue, changes, 1, outcome_items, &outcome);
    rig_refuse(rig, EXPECT(rig, GATE), PB__STATUS__THROTTLED);
    assert_outcome(outcome, THROTTLED, 1);

    router_change_visibility(rig->router, queue, changes, 1, outcome_items, &outcome);
    assert_int_equal(EXPECT(rig, CHANGE_VISIBILITY)->partition->partition, 6);
}

static void test_a_send_moves_on_only_to_a_queue_of_the_same_kind(void **state)
{
    struct rig *rig = *state;
    struct outcome outcome;
    send_to(rig, rig_queue(rig, rig_record(rig, ID, 1, 3)), "-", &outcome);
    rig_refuse(rig, EXPECT(rig, SEND), PB__STATUS__NO_SUCH_QUEUE);
    rig_answer_catalog(rig, rig_take(rig), rig_record(rig, ID + 1, 1, 3));
    const struct sent *again = EXPECT(rig, SEND);
    assert_int_equal(again->partition->settings->queue_id, ID + 1);
    rig_refuse(rig, again, PB__STATUS__NO_SUCH_QUEUE);
    assert_outcome(outcome, NO_SUCH_QUEUE, 1);

    send_to(rig, rig_queue(rig, rig_record(rig, ID + 2, 1, 3)), "-", &outcome);
    rig_refuse(rig, EXPECT(rig, SEND), PB__STATUS__NO_SUCH_QUEUE);
    Pb__Queue *encrypted = rig_record(rig, ID + 3, 1, 3);
    encrypted->managed_sse = true;
    rig_answer_catalog(rig, rig_take(rig), encrypted);
    assert_outcome(outcome, UNAVAILABLE, 1);
}

static void test_a_reply_with_a_later_version_refreshes_the_record(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = rig_queue(rig, rig_record(rig, ID, 1, 3));
    struct outcome outcome;
    send_to(rig, queue, "-", &outcome);
    const struct sent *sent = EXPECT(rig, SEND);
    Pb__PartitionResponse *body = rig_items(rig, sent, 1, 1);
    body->settings_version = 2;
    rig_answer(rig, sent, body);
    assert_outcome(outcome, OK, 1);
    rig_answer_catalog(rig, rig_take(rig), rig_record(rig, ID, 2, 6));
    assert_int_equal(queue_record(queue)->settings->partitions, 6);
}

static void counted(void *context, Pb__Status status, const Pb__Counts *counts)
{
    outcome_found(context, status, NULL);
    ((struct outcome *)context)->count = counts == NULL ? 0 : counts->visible;
}

static void test_a_count_is_whole_or_fails(void **state)
{
    struct rig *rig = *state;
    struct queue *queue = rig_queue(rig, rig_record(rig, ID, 1, 2));
    Pb__PartitionResponse *seven = rig_items(rig, NULL, 0, 0);
    seven->counts = record_new(&rig->arena, &pb__counts__descriptor);
    seven->counts->visible = 7;

    struct outcome whole = {0}, partial = {0};
    router_count(rig->router, queue, counted, &whole);
    rig_announce(rig, ID, rig_record(rig, ID, 2, 3));
    for (int i = 0; i < 3; i++)
        rig_answer(rig, EXPECT(rig, COUNT), seven);
    assert_outcome(whole, OK, 21);

    router_count(rig->router, queue, counted, &partial);
    rig_answer(rig, EXPECT(rig, COUNT), seven);
    rig_pass(rig, rig->config.request_timeout_ms);
    assert_outcome(partial, UNAVAILABLE, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(test_sends_rotate_among_the_best_kept_partitions),
        RIG_TEST(test_overlapping_sends_keep_to_one_zone_for_a_while),
        RIG_TEST(test_groups_go_apart_and_results_come_in_order),
        RIG_TEST(test_an_id_of_another_group_is_probed_after_the_sends),
        RIG_TEST(test_a_probe_waits_for_an_original_on_its_way_but_not_for_ever),
        RIG_TEST(test_a_repeat_is_stored_once_a_purge_has_freed_its_id),
        RIG_TEST(test_a_repeat_is_never_stored_behind_a_later_message_of_its_group),
        RIG_TEST(test_a_delete_pays_at_the_gate_and_a_visibility_change_does_not),
        RIG_TEST(test_a_send_moves_on_only_to_a_queue_of_the_same_kind),
        RIG_TEST(test_a_reply_with_a_later_version_refreshes_the_record),
        RIG_TEST(test_a_count_is_whole_or_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
