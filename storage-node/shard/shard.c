#include "storage-node/shard/shard.h"

#include "common/base/check.h"
#include "storage-node/shard/calls.h"
#include "storage-node/shard/state.h"

enum {
    OWN_ROW = 0xff, /* Sorts last, so a shard that has it is wholly restored. */
};

struct shard *shard_new(struct shard_context *context, struct replica *replica,
                        const struct shard_logic *logic)
{
    struct shard *shard = g_new0(struct shard, 1);
    shard->context = context;
    shard->replica = replica;
    shard->logic = logic;
    shard->sessions = sessions_new();
    shard->time_ms = CLOCK_START_MS;
    shard_clock_set(&shard->clock, context->env, CLOCK_START_MS);
    shard->calls = calls_table_new();
    shard->state = logic->create(shard);
    return shard;
}

void shard_free(struct shard *shard)
{
    ASSERT(!shard->leading);
    shard->logic->destroy(shard->state);
    sessions_free(shard->sessions);
    g_tree_destroy(shard->calls);
    g_free(shard);
}

static void reach(struct shard *shard, uint64_t index, uint64_t time_ms)
{
    shard->index = index;
    shard->time_ms = time_ms;
    if (!shard->leading)
        shard_clock_set(&shard->clock, shard->context->env, time_ms);
}

bool shard_restore(struct shard *shard, struct slice key, struct slice value)
{
    if (*(const uint8_t *)key.data != OWN_ROW)
        return shard->logic->restore(shard->state, key, value);
    struct arena arena = {0};
    const Pb__ShardRow *row = record_unpack(&arena, &pb__shard_row__descriptor, value.data, value.size);
    if (row != NULL) {
        sessions_restore(shard->sessions, row);
        reach(shard, row->index, row->time_ms);
    }
    arena_clear(&arena);
    return row != NULL;
}

void shard_checkpoint(struct shard *shard, struct rows *rows)
{
    shard->logic->checkpoint(shard->state, rows);
    struct arena arena = {0};
    Pb__ShardRow row = PB__SHARD_ROW__INIT;
    row.index = shard->index;
    row.time_ms = shard->time_ms;
    sessions_save(shard->sessions, &row, &arena);
    rows_put(rows, &(struct row_key){.bytes = {OWN_ROW}, .size = 1}, &row);
    arena_clear(&arena);
}

/* Where a term begins shows how much of its predecessor's tail was lost. Followers report that too,
 * since the leader's events may die with it. */
static void report_term(struct shard *shard, Pb__EventKind kind, uint64_t term)
{
    Pb__ServerEvent event = PB__SERVER_EVENT__INIT;
    event.kind = kind;
    event.shard = replica_shard(shard->replica);
    event.term = shard->term = term;
    if (kind == PB__EVENT_KIND__EVENT_TERM_ENDED) {
        event.committed_index = shard->index;
        event.last_index = shard->tail > 0 ? shard->proposed_index : shard->index;
    } else {
        event.kept_index = shard->index;
    }
    faults_record(shard->context->faults, &event);
}

void shard_apply(struct shard *shard, uint64_t index, uint64_t term, GBytes *data)
{
    struct arena arena = {0};
    const Pb__Command *command = record_unpack_bytes(&arena, &pb__command__descriptor, data);
    ASSERT(command != NULL && command->time_ms >= shard->time_ms);
    if (term != shard->term)
        report_term(shard, PB__EVENT_KIND__EVENT_TERM_APPLIED, term);
    reach(shard, index, command->time_ms);

    Pb__Response outcome = PB__RESPONSE__INIT;
    outcome.status = command->status;
    if (command->kind_case != PB__COMMAND__KIND__NOT_SET)
        shard->logic->apply(shard->state, command, index, term, &outcome, &arena);
    if (command->origin != NULL)
        sessions_record(shard->sessions, command->origin, &outcome, command->time_ms);
    if (shard->leading) {
        shard->tail--;
        calls_release_applied(shard, index, &outcome);
    }
    arena_clear(&arena);
}

void shard_lead(struct shard *shard)
{
    shard->leading = true;
    shard->tail = 0;
    report_term(shard, PB__EVENT_KIND__EVENT_TERM_STARTED, replica_term(shard->replica));
    shard->logic->start_leading(shard->state);
}

void shard_follow(struct shard *shard)
{
    report_term(shard, PB__EVENT_KIND__EVENT_TERM_ENDED, shard->term);
    shard->logic->stop_leading(shard->state);
    shard->leading = false;
    timer_stop(shard->context->env, &shard->clock_timer);
    calls_interrupt(shard);
}
