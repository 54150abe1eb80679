#include "storage-node/shard/calls.h"

#include "common/base/check.h"
#include "common/base/order.h"
#include "storage-node/shard/state.h"

enum call_stage {
    CALL_SERVING,   /* With the logic. */
    CALL_WAITING,   /* For its entry. */
    CALL_FINISHING, /* With the logic again. */
    CALL_ANSWERED,  /* Kept until its entry is applied, so that a retry does not run twice. */
};

struct shard_call {
    struct shard *shard;
    struct arena arena;
    struct call_head head;
    uint64_t request_id;
    uint64_t started_us;
    Pb__Origin origin;
    enum call_stage stage;
    enum release_point release;
    uint64_t index; /* Of its entry, or 0. */
    bool unapplied;
    Pb__Response *outcome;
    GList link; /* In `unapplied` or `unsafe`. */
};

static int order_origins(const void *left_origin, const void *right_origin)
{
    const Pb__Origin *left = left_origin;
    const Pb__Origin *right = right_origin;
    return left->session != right->session ? order_of(left->session, right->session)
                                           : order_of(left->sequence, right->sequence);
}

GTree *calls_table_new(void)
{
    return g_tree_new(order_origins);
}

static void call_free(struct shard_call *call)
{
    g_tree_remove(call->shard->calls, &call->origin);
    arena_clear(&call->arena);
    g_free(call);
}

void shard_answer(struct shard_call *call, Pb__Response *response)
{
    ASSERT(call->stage == CALL_SERVING || call->stage == CALL_FINISHING);
    if (call->index != 0 && call->shard->context->config->faults) {
        response->term = call->shard->term;
        response->index = call->index;
    }
    shard_send_response(call->shard->context->net, call->head.link, call->request_id, response);
    struct shard_context *context = call->shard->context;
    ASSERT((unsigned)call->head.kind < REQUEST_KINDS_MAX);
    histogram_add(&context->durations[call->head.kind], env_stopwatch_us(context->env) - call->started_us);
    call->stage = CALL_ANSWERED;
    if (!call->unapplied)
        call_free(call);
}

static void answer_status(struct shard_call *call, Pb__Status status)
{
    Pb__Response response = PB__RESPONSE__INIT;
    response.status = status;
    shard_answer(call, &response);
}

void shard_refuse(struct shard_call *call, Pb__Status status)
{
    const bool claims_no_change = status >= PB__STATUS__MALFORMED;
    if (!claims_no_change || !call->head.retry || call->index != 0) {
        answer_status(call, status);
    } else if (shard_accepts(call->shard)) {
        Pb__Command command = PB__COMMAND__INIT;
        command.status = status;
        shard_log(call->shard, call, &command, RELEASE_COMMITTED, NULL);
    } else {
        answer_status(call, PB__STATUS__INTERRUPTED);
    }
}

static void finish(struct shard_call *call, Pb__Response *outcome)
{
    call->stage = CALL_FINISHING;
    call->shard->logic->finish(call->shard->state, call, outcome);
}

uint64_t shard_log(struct shard *shard, struct shard_call *call, Pb__Command *command,
                   enum release_point release, Pb__Response *early)
{
    command->time_ms = shard_now_ms(shard);
    command->wall_ms = replica_wall_ms(shard->replica);
    command->origin = call != NULL && call->outcome == NULL ? &call->origin : NULL;
    g_autoptr(GBytes) data = record_pack(command);
    const uint64_t index = replica_propose(shard->replica, data);
    shard->tail++;
    shard->proposed_index = index;
    if (call == NULL)
        return index;

    ASSERT(call->stage == CALL_SERVING);
    call->stage = CALL_WAITING;
    call->release = release;
    call->index = index;
    call->unapplied = true;
    g_queue_push_tail_link(&shard->unapplied, &call->link);
    /* A retry's first attempt may have been committed by a successor that this leader has not heard of. */
    if (release == RELEASE_AT_ONCE && !call->head.retry &&
        shard->tail <= shard->context->config->standard_tail)
        finish(call, early);
    return index;
}

void shard_progress(struct shard *shard)
{
    if (shard->unsafe.head == NULL)
        return;
    const uint32_t copies = replica_copies(shard->replica);
    const bool enough = copies >= shard->context->config->min_copies;
    const uint64_t safe_index = replica_safe_index(shard->replica);
    for (struct shard_call *call; (call = g_queue_peek_head(&shard->unsafe)) != NULL;) {
        if (enough && call->index > safe_index)
            break;
        g_queue_pop_head_link(&shard->unsafe);
        if (!enough)
            call->outcome->status = PB__STATUS__TOO_FEW_COPIES;
        else if (call->head.kind == PB__PARTITION_REQUEST__KIND_SEND)
            shard->context->sends_by_copies[MIN(copies, 3)]++;
        finish(call, call->outcome);
    }
}

void calls_release_applied(struct shard *shard, uint64_t index, const Pb__Response *outcome)
{
    struct shard_call *call = g_queue_peek_head(&shard->unapplied);
    if (call == NULL || call->index != index)
        return;
    g_queue_pop_head_link(&shard->unapplied);
    call->unapplied = false;
    if (call->stage == CALL_ANSWERED) {
        call_free(call);
    } else if (call->stage == CALL_WAITING) {
        if (call->outcome == NULL)
            call->outcome = sessions_outcome(shard->sessions, &call->origin, &call->arena);
        if (call->outcome == NULL) /* Its client has given up on it. */
            call->outcome = record_copy(&call->arena, outcome);
        if (call->release == RELEASE_STORED)
            g_queue_push_tail_link(&shard->unsafe, &call->link);
        else
            finish(call, call->outcome);
    }
}

static struct shard_call *call_new(struct shard *shard, link_id link, const Pb__Request *request)
{
    struct shard_call *call = g_new(struct shard_call, 1);
    *call = (struct shard_call){
        .shard = shard,
        .head = {.link = link, .retry = request->retry},
        .request_id = request->id,
        .started_us = env_stopwatch_us(shard->context->env),
        .origin = PB__ORIGIN__INIT,
        .link = {.data = call},
    };
    call->origin.session = request->origin->session;
    call->origin.sequence = request->origin->sequence;
    call->origin.floor = request->origin->floor;
    if (request->kind_case == PB__REQUEST__KIND_PARTITION) {
        call->head.queue_id = request->partition->settings->queue_id;
        call->head.partition = request->partition->partition;
        call->head.kind = request->partition->kind_case;
    }
    g_tree_insert(shard->calls, &call->origin, call);
    return call;
}

/* The copies in sync may have changed since, so what stores messages is confirmed by a new entry. */
static void repeat_outcome(struct shard_call *call)
{
    const Pb__PartitionRequest__KindCase kind = call->head.kind;
    const bool stores = kind == PB__PARTITION_REQUEST__KIND_SEND ||
                        kind == PB__PARTITION_REQUEST__KIND_PROBE ||
                        kind == PB__PARTITION_REQUEST__KIND_TRANSFER;
    env_count(call->shard->context->env, "retry_replayed");
    shard_log(call->shard, call, &(Pb__Command)PB__COMMAND__INIT, stores ? RELEASE_STORED : RELEASE_COMMITTED,
              NULL);
}

void shard_serve(struct shard *shard, link_id link, const Pb__Request *request)
{
    if (sessions_finished(shard->sessions, request->origin))
        return;
    struct shard_call *call = g_tree_lookup(shard->calls, request->origin);
    if (call != NULL) {
        if (request->id < call->request_id) /* Overtaken by its own retry, on a newer link. */
            return;
        env_count(shard->context->env, "retry_joined");
        call->head.link = link;
        call->request_id = request->id;
        if (call->stage == CALL_ANSWERED)
            call->stage = CALL_WAITING;
        return;
    }
    call = call_new(shard, link, request);
    call->outcome = sessions_outcome(shard->sessions, &call->origin, &call->arena);
    if (call->outcome != NULL)
        repeat_outcome(call);
    else
        shard->logic->serve(shard->state, call, request);
}

void calls_interrupt(struct shard *shard)
{
    g_queue_init(&shard->unapplied);
    g_queue_init(&shard->unsafe);
    for (struct shard_call *call; (call = tree_first(shard->calls)) != NULL;) {
        if (call->stage == CALL_ANSWERED) {
            env_count(shard->context->env, "answered_before_step_down");
            call_free(call);
            continue;
        }
        call->stage = CALL_FINISHING;
        call->unapplied = false;
        answer_status(call, PB__STATUS__INTERRUPTED);
    }
}

bool shard_has_call(const struct shard *shard, uint64_t queue_id)
{
    TREE_EACH (node, shard->calls) {
        if (((const struct shard_call *)g_tree_node_value(node))->head.queue_id == queue_id)
            return true;
    }
    return false;
}

struct arena *shard_call_arena(struct shard_call *call)
{
    return &call->arena;
}

const struct call_head *shard_call_head(const struct shard_call *call)
{
    return &call->head;
}
