/* The checker's causes, against what really happened in the simulator.
 *
 * The linker routes a few of the servers' own calls through this file. The truth comes from what leaders
 * proposed, what replicas applied and what receipt handles hold. It uses no trace and no server event. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "chaos/checker/verdict.h"
#include "chaos/history/writer.h"
#include "chaos/lab/experiment.h"
#include "frontend/api/text.h"
#include "proto/content.pb-c.h"
#include "storage-node/leader/dials.h"
#include "storage-node/leader/serve.h"
#include "storage-node/partition/apply.h"

enum {
    SEEDS = 30,
    HANDLE_STAMP_BYTES = 3,
    HANDLE_TAG_BYTES = 16,
};

static const char scenario[] =
    "duration: 6s\n"
    "topology: {frontends: 2}\n"
    "settings: {shards: 4}\n"
    "client: {timeout: 1100ms, attempts: 8}\n"
    "queues:\n"
    "  - {name: jobs, visibility: 2s, dead_letter: dead, max_receives: 3}\n"
    "  - {name: dead, visibility: 2s}\n"
    "  - {name: ordered, fifo: true, visibility: 1s}\n"
    "producers:\n"
    "  - {queue: jobs, count: 4, rate: 60, batch: 2, arrivals: random, poison: 2%}\n"
    "  - {queue: ordered, count: 2, rate: 20, groups: 4, batch: 2, arrivals: random}\n"
    "consumers:\n"
    "  - {queue: jobs, count: 4, batch: 3, work: 20ms, work_max: 200ms, crash: 3%}\n"
    "  - {queue: jobs, count: 6, work: 900ms, work_max: 4s, heartbeat: 300ms, crash: 20%}\n"
    "  - {queue: jobs, count: 2, work: 2s, work_min: 1500ms, work_max: 3s}\n"
    "  - {queue: ordered, count: 3, batch: 4, work: 100ms, work_max: 900ms, crash: 5%}\n"
    "timeline:\n"
    "  - {at: 400ms, do: isolate a --peers-only, for: 900ms, every: 4s}\n"
    "  - {at: 2400ms, do: isolate b --peers-only, for: 1300ms}\n"
    "  - {at: 2400ms, do: isolate c --peers-only, for: 1300ms}\n"
    "  - {at: 1500ms, do: random, for: 900ms, every: 1500ms}\n";

/* An entry that a leader proposed. */
struct proposal {
    struct delivery_id entry;
    const Pb__Command *command;
    bool committed;
};

/* A delivery that a client saw. */
struct sighting {
    const char *id;
    const char *receipt;
    uint64_t number;
    uint64_t end_us;
    const struct proposal *receive;
    GSList *answered; /* The proposals behind its acknowledged deletes and changes. */
    bool failed_by_dial;
};

/* Each table's keys are from name_of(), but for `messages`. */
static struct {
    struct arena arena;
    GHashTable *proposals;
    GHashTable *last_decisions[ACTION_COUNT]; /* The latest proposal that a receipt led to. */
    GHashTable *missed;
    GHashTable *sightings;
    GHashTable *messages; /* From "queue key" to a GSList of sightings. */
    GHashTable *dialled_sends;
    struct proposal *latest;
} truth;

static char *name_of(uint64_t queue_id, uint32_t partition, struct delivery_id entry, uint64_t number)
{
    return arena_printf(&truth.arena, "%" PRIx64 " %u %" PRIu64 " %" PRIu64 " %" PRIu64, queue_id, partition,
                        entry.term, entry.index, number);
}

static char *name_receipt(uint64_t queue_id, const Pb__Receipt *receipt)
{
    return name_of(queue_id, receipt->partition, (struct delivery_id){receipt->term, receipt->index},
                   receipt->message);
}

/* Declares the two names that the linker's --wrap gives a function. */
#define TAP(function)                                                         \
    extern __typeof__(function) real_##function __asm__("__real_" #function); \
    extern __typeof__(function) tap_##function __asm__("__wrap_" #function)

TAP(replica_propose);
TAP(partition_apply);
TAP(serve_delete);
TAP(serve_change_visibility);
TAP(dial_misses);
TAP(history_write_call);

uint64_t tap_replica_propose(struct replica *replica, GBytes *data)
{
    const Pb__Command *command = record_unpack_bytes(&truth.arena, &pb__command__descriptor, data);
    const struct proposal proposal = {{replica_term(replica), replica_next_index(replica)}, command, false};
    if (command->kind_case == PB__COMMAND__KIND_PARTITION) {
        truth.latest = arena_copy(&truth.arena, &proposal, sizeof proposal);
        g_hash_table_insert(
            truth.proposals,
            name_of(command->partition->queue_id, command->partition->partition, proposal.entry, 0),
            truth.latest);
    }
    return real_replica_propose(replica, data);
}

bool tap_partition_apply(struct partition *partition, const Pb__Command *logged, struct delivery_id entry,
                         Pb__Response *outcome, struct arena *arena)
{
    struct proposal *proposal = g_hash_table_lookup(
        truth.proposals, name_of(logged->partition->queue_id, logged->partition->partition, entry, 0));
    proposal->committed = true;
    return real_partition_apply(partition, logged, entry, outcome, arena);
}

static void watch_decision(serve_fn *serve, enum call_action action, struct lead *lead,
                           struct shard_call *call, const Pb__PartitionRequest *request)
{
    const Pb__ReceiptsRequest *receipts =
        action == ACTION_DELETE ? request->delete_messages : request->change_visibility;
    char *names[BATCH_MAX];
    const size_t count = receipts->n_changes;
    for (size_t i = 0; i < count; i++)
        names[i] = name_receipt(request->settings->queue_id, receipts->changes[i]->receipt);
    truth.latest = NULL;
    serve(lead, call, request);
    for (size_t i = 0; i < count && truth.latest != NULL; i++)
        g_hash_table_insert(truth.last_decisions[action], names[i], truth.latest);
}

void tap_serve_delete(struct lead *lead, struct shard_call *call, const Pb__PartitionRequest *request)
{
    watch_decision(real_serve_delete, ACTION_DELETE, lead, call, request);
}

void tap_serve_change_visibility(struct lead *lead, struct shard_call *call,
                                 const Pb__PartitionRequest *request)
{
    watch_decision(real_serve_change_visibility, ACTION_CHANGE, lead, call, request);
}

bool tap_dial_misses(struct lead *lead, const Pb__ReceiptChange *change)
{
    const bool missed = real_dial_misses(lead, change);
    if (missed)
        g_hash_table_add(truth.missed, name_receipt(lead->settings->queue_id, change->receipt));
    return missed;
}

static const Pb__ReceiptHandle *open_handle(const char *text)
{
    const ProtobufCBinaryData bytes = base64_decode(&truth.arena, text);
    return record_unpack(&truth.arena, &pb__receipt_handle__descriptor, bytes.data + HANDLE_STAMP_BYTES,
                         bytes.len - HANDLE_STAMP_BYTES - HANDLE_TAG_BYTES);
}

static void note_sighting(const struct call_record *call, const struct item_record *item)
{
    const Pb__ReceiptHandle *handle = open_handle(item->receipt);
    const Pb__Receipt *receipt = handle->receipt;
    const char *entry =
        name_of(handle->queue_id, receipt->partition, (struct delivery_id){receipt->term, receipt->index}, 0);
    struct sighting *sighting = ARENA_NEW(&truth.arena, struct sighting, 1);
    *sighting = (struct sighting){
        .id = arena_strdup(&truth.arena, item->id),
        .receipt = name_receipt(handle->queue_id, receipt),
        .number = receipt->message,
        .end_us = call->end_us,
        .receive = g_hash_table_lookup(truth.proposals, entry),
    };
    g_hash_table_insert(truth.sightings, (char *)sighting->receipt, sighting);
    char *message = arena_printf(&truth.arena, "%s %s", call->queue, item->key);
    GSList *link = ARENA_NEW(&truth.arena, GSList, 1);
    *link = (GSList){sighting, g_hash_table_lookup(truth.messages, message)};
    g_hash_table_insert(truth.messages, message, link);
}

static struct sighting *sighting_of(const char *receipt)
{
    const Pb__ReceiptHandle *handle = open_handle(receipt);
    return g_hash_table_lookup(truth.sightings, name_receipt(handle->queue_id, handle->receipt));
}

static void note_use(const struct call_record *call, const struct item_record *item)
{
    struct sighting *sighting = sighting_of(item->receipt);
    sighting->failed_by_dial |= call->dial;
    if (call->result != RESULT_OK || item->result != RESULT_OK)
        return;
    GSList *link = ARENA_NEW(&truth.arena, GSList, 1);
    *link = (GSList){g_hash_table_lookup(truth.last_decisions[call->action], sighting->receipt),
                     sighting->answered};
    sighting->answered = link;
}

void tap_history_write_call(struct history_writer *writer, const struct call_record *call)
{
    for (const struct item_record *item = call->items; item < call->items + call->count; item++) {
        if (call->action == ACTION_RECEIVE)
            note_sighting(call, item);
        else if (call->action == ACTION_DELETE || call->action == ACTION_CHANGE)
            note_use(call, item);
        else if (call->dial && call->result == RESULT_UNKNOWN)
            g_hash_table_add(truth.dialled_sends, arena_strdup(&truth.arena, item->key));
    }
    real_history_write_call(writer, call);
}

static bool precedes(const struct proposal *one, const struct proposal *other)
{
    return delivery_order(one->entry, other->entry) < 0;
}

static bool removes(const struct proposal *proposal, uint64_t number)
{
    const Pb__PartitionCommand *command = proposal->command->partition;
    for (size_t i = 0; i < command->n_removals; i++) {
        if (command->removals[i] == number)
            return true;
    }
    return false;
}

/* A delete has nothing left to remove if its leader has already honoured a former holder's. */
static bool leaves_removed(const struct proposal *answer, uint64_t number)
{
    const Pb__PartitionCommand *command = answer->command->partition;
    for (struct delivery_id entry = answer->entry; entry.index > 0; entry.index--) {
        const struct proposal *proposal =
            g_hash_table_lookup(truth.proposals, name_of(command->queue_id, command->partition, entry, 0));
        if (proposal != NULL && removes(proposal, number))
            return true;
    }
    return false;
}

/* On the shard's clock. 0 if the proposal gave that message no lease. */
static uint64_t hidden_until_ms(const struct proposal *proposal, uint64_t number)
{
    const Pb__PartitionCommand *command = proposal->command->partition;
    for (size_t i = 0; i < command->n_extensions; i++) {
        if (command->extensions[i]->message == number)
            return command->extensions[i]->visible_at_ms;
    }
    return command->kind_case == PB__PARTITION_COMMAND__KIND_HAND ? command->hand->visible_at_ms : 0;
}

static enum cause cause_of_return(const struct sighting *earlier, const struct sighting *later)
{
    if (g_hash_table_contains(truth.missed, earlier->receipt))
        return CAUSE_DIAL;
    const struct proposal *lease = earlier->receive;
    for (const GSList *link = earlier->answered; link != NULL; link = link->next) {
        const struct proposal *answer = link->data;
        if (leaves_removed(answer, earlier->number) && precedes(answer, later->receive)) {
            assert_false(answer->committed);
            return CAUSE_LOST_DELETE;
        }
        if (hidden_until_ms(answer, earlier->number) != 0 && precedes(lease, answer) &&
            precedes(answer, later->receive))
            lease = answer;
    }
    if (!lease->committed && lease->entry.term != later->receive->entry.term)
        return CAUSE_LOST_RECEIVE;
    assert_true(later->receive->command->time_ms >= hidden_until_ms(lease, earlier->number));
    return CAUSE_LAPSED_VISIBILITY;
}

/* The delivery of the same stored copy that was made just before, or NULL. */
static const struct sighting *previous_of(const GSList *sightings, const struct sighting *later)
{
    const struct sighting *previous = NULL;
    for (const GSList *link = sightings; link != NULL; link = link->next) {
        const struct sighting *other = link->data;
        if (strcmp(other->id, later->id) == 0 && precedes(other->receive, later->receive) &&
            (previous == NULL || precedes(previous->receive, other->receive)))
            previous = other;
    }
    return previous;
}

/* A lapse that follows a delete which a dial failed may be laid to the dial. */
static enum cause true_cause(const struct handout *handout)
{
    const struct sighting *later = sighting_of(handout->receive.item->receipt);
    const char *message =
        arena_printf(&truth.arena, "%s %s", handout->place->queue->name, handout->life->key);
    const GSList *sightings = g_hash_table_lookup(truth.messages, message);
    const struct sighting *earlier = previous_of(sightings, later);
    if (earlier != NULL) {
        const enum cause cause = cause_of_return(earlier, later);
        return cause == CAUSE_LAPSED_VISIBILITY && earlier->failed_by_dial && handout->cause == CAUSE_DIAL
                   ? CAUSE_DIAL
                   : cause;
    }
    for (const GSList *link = sightings; link != NULL; link = link->next) {
        const struct sighting *other = link->data;
        if (previous_of(sightings, other) == NULL && other->end_us <= later->end_us && other != later &&
            (other->end_us < later->end_us || strcmp(other->id, later->id) < 0))
            return g_hash_table_contains(truth.dialled_sends, handout->life->key) ? CAUSE_DIAL
                                                                                  : CAUSE_RETRIED_SEND;
    }
    return CAUSE_NONE;
}

static void compare(const char *history, uint32_t seed, size_t counts[CAUSE_COUNT + 1])
{
    struct transcript *transcript = transcript_read(history, NULL);
    struct lives *lives = lives_new(transcript, NULL);
    struct verdict *verdict = verdict_reach(lives);
    if (verdict->breaches->len > 0)
        fail_msg("seed %u: %s", seed, g_array_index(verdict->breaches, struct breach, 0).text);
    for (guint i = 0; i < lives->handouts->len; i++) {
        const struct handout *handout = lives->handouts->pdata[i];
        const enum cause cause = true_cause(handout);
        if (handout->cause != cause && (handout->cause != CAUSE_UNKNOWN || cause == CAUSE_NONE))
            fail_msg("seed %u: %s:%zu: %s has cause %d, not %d", seed, history, handout->receive.call->line,
                     handout->life->key, cause, handout->cause);
        counts[handout->cause]++;
    }
    verdict_free(verdict);
    lives_free(lives);
    transcript_free(transcript);
}

static void run_and_compare(const char *folder, uint32_t seed, size_t counts[CAUSE_COUNT + 1])
{
    static const char *const variants[][2] = {
        {NULL}, {"standard_tail=4"}, {NULL}, {"stale_receipts=honour"}, {"standard_acks=replicated"}};
    GHashTable **tables[] = {&truth.proposals,
                             &truth.last_decisions[ACTION_DELETE],
                             &truth.last_decisions[ACTION_CHANGE],
                             &truth.missed,
                             &truth.sightings,
                             &truth.messages,
                             &truth.dialled_sends};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *file = g_build_filename(folder, "scenario.yaml", NULL);
    g_autofree char *history = g_build_filename(folder, HISTORY_FILE, NULL);
    assert_true(g_file_set_contents(file, scenario, -1, NULL));
    const struct experiment_options options = {.scenario = file,
                                               .overrides = variants[seed % G_N_ELEMENTS(variants)],
                                               .out = folder,
                                               .seed = seed,
                                               .sim = true,
                                               .quiet = true};
    g_autoptr(GError) error = NULL;
    if (experiment_run(&options, &error) != EXPERIMENT_AS_EXPECTED)
        fail_msg("seed %u: %s: %s", seed, folder, error->message);
    compare(history, seed, counts);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(*tables[i]);
    arena_clear(&truth.arena);
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

static void test_every_cause_that_the_checker_gives_is_the_true_one(G_GNUC_UNUSED void **state)
{
    g_autofree char *folder = g_dir_make_tmp("tercet-causes-XXXXXX", NULL);
    const char *wanted = g_getenv("TEST_SEEDS");
    const uint32_t seeds = wanted != NULL ? (uint32_t)g_ascii_strtoull(wanted, NULL, 10) : SEEDS;
    size_t counts[CAUSE_COUNT + 1] = {0};
    for (uint32_t seed = 1; seed <= seeds; seed++)
        run_and_compare(folder, seed, counts);
    remove_folder(folder);

    size_t proven = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        print_message("%s: %zu\n", cause_names[cause], counts[cause]);
    for (enum cause cause = 0; cause < CAUSE_UNKNOWN; cause++) {
        assert_true(counts[cause] > 0);
        proven += counts[cause];
    }
    assert_true(counts[CAUSE_UNKNOWN] * 100 <= proven);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_cause_that_the_checker_gives_is_the_true_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
