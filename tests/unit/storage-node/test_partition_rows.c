/* After any commands and any checkpoints, a partition's rows restore the same state and pins.
 * When it is dropped, one small row is left, for which a tombstone can stand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/order.h"
#include "storage-node/partition/apply.h"
#include "storage-node/partition/enqueue.h"
#include "storage-node/partition/tombstones.h"

enum {
    SEEDS = 30,
    STEPS = 1500,
    BATCH = 10,
};

/* Stands in for the replica: a table of rows, and a flag for each entry. */
struct replica {
    GTree *rows;
    bool pinned[STEPS + 1];
};

static GBytes *bytes_of(struct slice slice)
{
    return g_bytes_new(slice.data, slice.size);
}

static struct slice slice_of(GBytes *bytes)
{
    return (struct slice){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

void replica_put_row(struct replica *replica, struct slice key, struct slice value)
{
    g_tree_replace(replica->rows, bytes_of(key), bytes_of(value));
}

void replica_erase_row(struct replica *replica, struct slice key)
{
    g_autoptr(GBytes) bytes = bytes_of(key);
    assert_true(g_tree_remove(replica->rows, bytes));
}

void replica_erase_rows(struct replica *replica, struct slice first, struct slice end)
{
    g_autoptr(GBytes) low = bytes_of(first);
    g_autoptr(GBytes) high = bytes_of(end);
    for (GTreeNode *node; (node = g_tree_lower_bound(replica->rows, low)) != NULL &&
                          g_bytes_compare(g_tree_node_key(node), high) < 0;)
        g_tree_remove(replica->rows, g_tree_node_key(node));
}

void replica_pin(struct replica *replica, uint64_t index)
{
    replica->pinned[index] = true;
}

void replica_unpin(struct replica *replica, uint64_t index)
{
    replica->pinned[index] = false;
}

struct run {
    GRand *random;
    struct arena arena;
    struct partition *partition;
    Pb__QueueSettings settings;
    Pb__QueueSettings destination;
    uint64_t index;
    uint64_t time_ms;
};

static uint32_t below(struct run *run, uint64_t bound)
{
    return (uint32_t)g_rand_int_range(run->random, 0, (int32_t)bound);
}

static size_t pick_messages(struct run *run, uint64_t **numbers)
{
    *numbers = ARENA_NEW(&run->arena, uint64_t, BATCH);
    size_t count = 0;
    const struct message *message = index_from(&run->partition->index, below(run, run->index * ENTRY_SLOTS));
    for (uint32_t wanted = below(run, BATCH); message != NULL && count < wanted; count++) {
        (*numbers)[count] = message->number;
        message = index_from(&run->partition->index, message->number + 1);
    }
    return count;
}

static void draw_send(struct run *run, Pb__PartitionCommand *command)
{
    command->kind_case = PB__PARTITION_COMMAND__KIND_SEND;
    command->send = record_new(&run->arena, &pb__send_request__descriptor);
    command->n_verdicts = command->send->n_messages = 1 + below(run, BATCH);
    command->verdicts = ARENA_NEW(&run->arena, Pb__Status, BATCH);
    command->send->messages = record_new_list(&run->arena, &pb__message__descriptor, BATCH);
    for (size_t i = 0; i < BATCH; i++) {
        command->send->messages[i]->group = arena_printf(&run->arena, "g%u", below(run, 4));
        command->send->messages[i]->dedup_id = arena_printf(&run->arena, "d%u", below(run, 5000));
        command->send->messages[i]->delay_s = below(run, 3);
    }
}

static void draw_receive(struct run *run, Pb__PartitionCommand *command)
{
    command->kind_case = PB__PARTITION_COMMAND__KIND_HAND;
    command->hand = record_new(&run->arena, &pb__hand__descriptor);
    command->hand->n_messages = pick_messages(run, &command->hand->messages);
    command->hand->visible_at_ms = run->time_ms + below(run, 30000);
    command->hand->attempt = record_new(&run->arena, &pb__attempt__descriptor);
    command->hand->attempt->id = arena_printf(&run->arena, "a%u", below(run, 5000));
    command->n_moves = 1;
    command->moves = record_new_list(&run->arena, &pb__move__descriptor, 1);
    command->moves[0]->destination = &run->destination;
    command->moves[0]->n_messages = pick_messages(run, &command->moves[0]->messages) / 3;
}

static void draw(struct run *run, Pb__PartitionCommand *command)
{
    const uint32_t kind = below(run, 300);
    const struct route *route = outbox_route(&run->partition->outbox, (struct address){0});
    if (run->index == 1 || kind == 0) {
        run->settings.purge_version = ++run->settings.version;
        command->kind_case = PB__PARTITION_COMMAND__KIND_SETTINGS;
        command->settings = &run->settings;
    } else if (kind < 120) {
        draw_send(run, command);
    } else if (kind < 180) {
        draw_receive(run, command);
    } else if (kind < 200 && route != NULL) {
        command->kind_case = PB__PARTITION_COMMAND__KIND_SHIPPED;
        command->shipped = record_new(&run->arena, &pb__shipped__descriptor);
        command->shipped->end = route->first + below(run, BATCH);
        command->shipped->deleted = below(run, 5) == 0;
    } else {
        command->n_removals = pick_messages(run, &command->removals);
    }
}

static void apply(struct run *run, Pb__PartitionCommand *command)
{
    Pb__Command logged = PB__COMMAND__INIT;
    logged.time_ms = logged.wall_ms = run->time_ms += below(run, 2000);
    logged.partition = command;
    partition_apply(run->partition, &logged, (struct delivery_id){1, run->index},
                    &(Pb__Response)PB__RESPONSE__INIT, &run->arena);
    arena_clear(&run->arena);
}

static uint64_t digest_of(struct partition *partition)
{
    struct rows rows = {.whole = true};
    partition_checkpoint(partition, &rows);
    return rows.digest;
}

static void restart(struct run *run, struct replica *replica)
{
    const struct replica before = *replica;
    memset(replica->pinned, 0, sizeof replica->pinned);
    struct partition *restored = partition_new(run->partition->address, replica);
    TREE_EACH (node, replica->rows)
        assert_true(
            partition_restore(restored, slice_of(g_tree_node_key(node)), slice_of(g_tree_node_value(node))));
    assert_int_equal(digest_of(restored), digest_of(run->partition));
    assert_int_equal(partition_bytes(restored), partition_bytes(run->partition));
    assert_memory_equal(replica->pinned, before.pinned, sizeof before.pinned);
    partition_free(run->partition);
    run->partition = restored;
}

static void drop_and_ship_the_rest(struct run *run, struct replica *replica)
{
    Pb__PartitionCommand command = PB__PARTITION_COMMAND__INIT;
    command.kind_case = PB__PARTITION_COMMAND__KIND_DROP;
    apply(run, &command);
    partition_checkpoint(run->partition, &(struct rows){.replica = replica});
    restart(run, replica);
    if (partition_is_spent(run->partition))
        return;
    Pb__Shipped shipped = PB__SHIPPED__INIT;
    shipped.end = UINT64_MAX;
    command.kind_case = PB__PARTITION_COMMAND__KIND_SHIPPED;
    command.shipped = &shipped;
    apply(run, &command);
    partition_checkpoint(run->partition, &(struct rows){.replica = replica});
}

/* A backup relies on the count of departures, even of a queue that is deleted meanwhile. */
static void check_its_tombstone(struct run *run, struct replica *replica)
{
    const uint64_t departures = partition_departures(run->partition) + outbox_count(&run->partition->outbox);
    drop_and_ship_the_rest(run, replica);
    assert_true(partition_is_spent(run->partition));
    assert_int_equal(g_tree_nnodes(replica->rows), 1);
    assert_in_range(g_bytes_get_size(g_tree_node_value(g_tree_node_first(replica->rows))), 4, 5);
    assert_null(memchr(replica->pinned, true, sizeof replica->pinned));

    struct tombstones *tombstones = tombstones_new();
    tombstones_add(tombstones, run->partition);
    struct rows rows = {.whole = true};
    tombstones_write(tombstones, &rows);
    assert_int_equal(rows.digest, digest_of(run->partition));
    const struct address address = run->partition->address;
    assert_false(tombstones_has(tombstones, (struct address){address.queue_id, address.partition + 1}));
    assert_false(tombstones_has(tombstones,
                                (struct address){address.queue_id | UINT64_C(1) << 40, address.partition}));

    partition_free(run->partition);
    run->partition = partition_new(address, replica);
    assert_true(tombstones_take(tombstones, run->partition));
    assert_int_equal(partition_departures(run->partition), departures);
    restart(run, replica);
    tombstones_free(tombstones);
}

static int order_bytes(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    return g_bytes_compare(left, right);
}

static void rows_restore_what_was_saved(G_GNUC_UNUSED void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct replica replica = {.rows = g_tree_new_full(order_bytes, NULL, (GDestroyNotify)g_bytes_unref,
                                                          (GDestroyNotify)g_bytes_unref)};
        struct run run = {.random = g_rand_new_with_seed(seed),
                          .partition = partition_new((struct address){7, 2}, &replica),
                          .settings = PB__QUEUE_SETTINGS__INIT,
                          .destination = PB__QUEUE_SETTINGS__INIT};
        run.settings.fifo = seed % 2 == 0;
        for (run.index = 1; run.index <= STEPS; run.index++) {
            Pb__PartitionCommand command = PB__PARTITION_COMMAND__INIT;
            draw(&run, &command);
            apply(&run, &command);
            if (below(&run, 20) > 0)
                continue;
            partition_checkpoint(run.partition, &(struct rows){.replica = &replica});
            if (below(&run, 3) == 0)
                restart(&run, &replica);
        }
        check_its_tombstone(&run, &replica);
        partition_free(run.partition);
        g_tree_destroy(replica.rows);
        g_rand_free(run.random);
    }
}

/* A backup reads a partition again only if this count has moved. */
static void each_shipped_message_arrives_once(G_GNUC_UNUSED void **state)
{
    static const struct {
        uint64_t source, first, count, arrivals;
    } shipments[] = {{5, 0, 3, 3}, {5, 3, 2, 5}, {5, 3, 2, 5}, {9, 0, 1, 6}, {5, 4, 4, 9}};
    struct replica replica = {0};
    struct partition *partition = partition_new((struct address){7, 2}, &replica);
    partition->settings = record_dup(&(Pb__QueueSettings)PB__QUEUE_SETTINGS__INIT);
    struct arena arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(shipments); i++) {
        Pb__TransferRequest transfer = PB__TRANSFER_REQUEST__INIT;
        transfer.source_queue_id = shipments[i].source;
        transfer.first_number = shipments[i].first;
        transfer.n_messages = shipments[i].count;
        transfer.messages = record_new_list(&arena, &pb__message__descriptor, transfer.n_messages);
        enqueue_transfer(&(struct arrival){.partition = partition, .index = i + 1}, &transfer);
        assert_int_equal(partition_arrivals(partition), shipments[i].arrivals);
        assert_int_equal(partition->index.count, shipments[i].arrivals);
    }
    arena_clear(&arena);
    partition_free(partition);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_restore_what_was_saved),
                                       cmocka_unit_test(each_shipped_message_arrives_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
