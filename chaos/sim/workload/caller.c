#include "chaos/sim/workload/caller.h"

#include "chaos/sim/check/content.h"
#include "chaos/sim/check/inference.h"
#include "chaos/sim/check/violation.h"
#include "common/base/check.h"
#include "common/base/record.h"

/* Between a client and its front end. */
static const struct span HOP_US = {30, 300};

static const char *const KIND_NAMES[] = {"send", "receive", "delete", "change", "count", "catalog"};

struct open_call {
    struct sim_call call; /* First, so that a call is its open_call. */
    struct sim_caller *caller;
    struct router_poll *poll;
    uint64_t first_queue_id; /* Before the router moved the call on to a new incarnation, if it did. */
    bool hung_up;
    GList place; /* In caller->open. */
};

static void trace_call(const struct open_call *open, const char *state)
{
    const struct sim_call *call = &open->call;
    if (open->caller->scheduler->trace == NULL)
        return;
    g_autoptr(GString) items = g_string_new(NULL);
    for (size_t i = 0; i < call->count; i++) {
        const struct sim_message *message =
            call->kind == CALL_SEND ? call->messages[i] : call->deliveries[i]->message;
        g_string_append_printf(items, " m%u", message->id);
        if (call->kind != CALL_RECEIVE && call->ended_us != NEVER && call->statuses[i] != PB__STATUS__OK)
            g_string_append_printf(items, "(%s)", status_name(call->statuses[i]));
    }
    scheduler_trace(open->caller->scheduler, "client", "%s %s via %s, from %.6f: %s%s",
                    KIND_NAMES[call->kind], call->subject != NULL ? call->subject->name : "nodes",
                    call->frontend->process.name, seconds(call->started_us), state, items->str);
}

static void tell_caller(void *context)
{
    struct open_call *open = context;
    if (open->call.done != NULL && !open->hung_up)
        open->call.done(open->call.context, &open->call);
}

static void finish(struct open_call *open, Pb__Status status)
{
    struct sim_caller *caller = open->caller;
    ASSERT(open->call.ended_us == NEVER);
    open->call.ended_us = caller->scheduler->now_us;
    open->call.status = status;
    open->poll = NULL;
    g_queue_unlink(&caller->open, &open->place);
    scheduler_count(caller->scheduler,
                    outcome_of(status) == OUTCOME_UNKNOWN ? "client_call_unknown" : "client_call_answered",
                    1);
    scheduler_witness(caller->scheduler, &status, sizeof status);
    trace_call(open, status_name(status));
    scheduler_after(caller->scheduler, random_in(caller->scheduler, HOP_US), tell_caller, open);
}

/* The router takes a send on to a queue's next incarnation, and does not say so. */
static void follow_send(void *context, const struct passage *passage)
{
    const struct sim_caller *caller = context;
    const Pb__Request *request = passage->envelope->request;
    if (partition_request(passage, PB__PARTITION_REQUEST__KIND_SEND) == NULL)
        return;
    struct sim_call *send =
        content_find_by_uuid(caller->history, request->partition->send->messages[0]->uuid)->send;
    if (request->partition->settings->queue_id != ((struct open_call *)send)->first_queue_id)
        send->queue_id = request->partition->settings->queue_id;
}

/* A send of nothing but repeats may have been moved on without a send request. */
static void follow_repeat(struct open_call *open, const Pb__ItemResult *result)
{
    const struct sim_message *original = content_find_by_uuid(open->caller->history, result->original_uuid);
    if (original != NULL && open->call.queue_id == open->first_queue_id &&
        may_be_deleted(open->call.subject, open->first_queue_id, NEVER))
        open->call.queue_id = original->send->queue_id;
}

static void take_items(void *context, const Pb__ItemResult *results, size_t count)
{
    struct open_call *open = context;
    struct sim_call *call = &open->call;
    Pb__Status status = PB__STATUS__OK;
    REQUIRE(count == call->count, "P7: a batch of %zu got %zu results", call->count, count);
    for (size_t i = 0; i < count; i++) {
        call->statuses[i] = results[i].status;
        if (status == PB__STATUS__OK || outcome_of(results[i].status) == OUTCOME_UNKNOWN)
            status = results[i].status;
        if (call->kind == CALL_SEND) {
            follow_repeat(open, &results[i]);
            history_add_send_result(open->caller->history, call, i, &results[i]);
        }
    }
    finish(open, status);
}

static void take_deliveries(void *context, Pb__Status status, struct queue *queue,
                            Pb__Delivery *const *deliveries, size_t count)
{
    struct open_call *open = context;
    open->call.queue_id = queue_record(queue)->settings->queue_id;
    for (size_t i = 0; i < count; i++)
        history_add_delivery(open->caller->history, &open->call, deliveries[i]);
    finish(open, status);
}

static void take_counts(void *context, Pb__Status status, const Pb__Counts *counts)
{
    struct open_call *open = context;
    if (status == PB__STATUS__OK)
        open->call.counts = *counts;
    finish(open, status);
}

static void take_catalog_response(void *context, const Pb__Response *response)
{
    struct open_call *open = context;
    if (response->catalog != NULL)
        open->call.response = record_copy(&open->caller->history->arena, response->catalog);
    finish(open, response->status);
}

/* Ends a call of which nothing was sent to a partition. */
static void turn_away(struct open_call *open, Pb__Status status)
{
    Pb__ItemResult results[BATCH_MAX];
    for (size_t i = 0; i < open->call.count; i++)
        results[i] = (Pb__ItemResult){.status = status};
    if (open->call.count > 0)
        take_items(open, results, open->call.count);
    else
        finish(open, status);
}

static void route_send(struct open_call *open, struct router *router, struct queue *queue)
{
    struct arena arena = {0};
    Pb__Message *messages[BATCH_MAX];
    for (size_t i = 0; i < open->call.count; i++)
        messages[i] = content_make(&arena, open->call.messages[i]);
    router_send(router, queue, messages, open->call.count, take_items, open);
    arena_clear(&arena);
}

static void route_receipts(struct open_call *open, struct router *router, struct queue *queue)
{
    const struct sim_call *call = &open->call;
    Pb__ReceiptChange changes[BATCH_MAX];
    Pb__ReceiptChange *list[BATCH_MAX];
    if (call->deliveries[0]->receive->queue_id != call->queue_id) { /* The handles name another queue. */
        turn_away(open, PB__STATUS__VERSION_CONFLICT);
        return;
    }
    for (size_t i = 0; i < call->count; i++) {
        changes[i] = (Pb__ReceiptChange)PB__RECEIPT_CHANGE__INIT;
        changes[i].receipt = &call->deliveries[i]->handle;
        changes[i].visibility_s = call->visibility_s;
        list[i] = &changes[i];
    }
    (call->kind == CALL_DELETE ? router_delete : router_change_visibility)(router, queue, list, call->count,
                                                                           take_items, open);
}

static void route(void *context, Pb__Status status, struct queue *queue)
{
    struct open_call *open = context;
    struct sim_call *call = &open->call;
    struct router *router = call->frontend->router;
    if (open->hung_up)
        return;
    if (status != PB__STATUS__OK) {
        turn_away(open, status);
        return;
    }
    call->queue_id = open->first_queue_id = queue_record(queue)->settings->queue_id;
    if (call->kind == CALL_SEND) {
        route_send(open, router, queue);
    } else if (call->kind == CALL_RECEIVE) {
        const struct receive_options options = {.max_messages = call->max_messages,
                                                .visibility_s = call->visibility_s,
                                                .wait_ms = call->wait_ms,
                                                .attempt_id = call->attempt_id};
        open->poll = router_receive(router, queue, &options, take_deliveries, open);
    } else if (call->kind == CALL_COUNT) {
        router_count(router, queue, take_counts, open);
    } else {
        route_receipts(open, router, queue);
    }
}

static void reach_frontend(void *context)
{
    struct open_call *open = context;
    struct router *router = open->call.frontend->router;
    if (open->call.kind == CALL_CATALOG)
        router_catalog(router, open->call.request, take_catalog_response, open);
    else
        router_find_queue(router, open->call.subject->name, route, open);
}

static struct server *pick_frontend(const struct sim_caller *caller)
{
    const struct world *world = caller->world;
    const uint64_t first = random_between(caller->scheduler, 0, world->frontend_count - 1);
    for (unsigned i = 0; i < world->frontend_count; i++) {
        struct server *frontend = &world->frontends[(first + i) % world->frontend_count];
        if (frontend->process.up)
            return frontend;
    }
    return world->frontends;
}

struct sim_call *call_start(struct sim_caller *caller, const struct sim_call *template)
{
    struct open_call *open = ARENA_NEW(&caller->history->arena, struct open_call, 1);
    struct sim_call *call = &open->call;
    *open = (struct open_call){.call = *template, .caller = caller, .place.data = open};
    if (call->frontend == NULL)
        call->frontend = pick_frontend(caller);
    call->frontend_life = call->frontend->process.life;
    history_start_call(caller->history, call);
    g_queue_push_tail_link(&caller->open, &open->place);
    trace_call(open, "starts");
    if (call->frontend->process.up)
        process_post(&call->frontend->process, reach_frontend, open, NULL);
    else
        finish(open, PB__STATUS__UNAVAILABLE);
    return call;
}

static void abandon_poll(void *context)
{
    struct open_call *open = context;
    if (open->poll != NULL)
        router_abandon(g_steal_pointer(&open->poll));
}

bool call_is_awaited(const struct sim_call *call)
{
    return call->ended_us == NEVER && !((const struct open_call *)call)->hung_up;
}

void call_hang_up(struct sim_call *call)
{
    struct open_call *open = (struct open_call *)call;
    if (!call_is_awaited(call))
        return;
    open->hung_up = true;
    trace_call(open, "hangs up");
    process_post(&call->frontend->process, abandon_poll, open, NULL);
}

static void fail_calls(void *context, struct process *process)
{
    struct sim_caller *caller = context;
    for (GList *place = caller->open.head, *next; place != NULL; place = next) {
        struct open_call *open = place->data;
        next = place->next;
        if (&open->call.frontend->process == process)
            finish(open, PB__STATUS__UNAVAILABLE);
    }
}

struct sim_caller *caller_new(struct sim_history *history)
{
    struct sim_caller *caller = g_new0(struct sim_caller, 1);
    caller->history = history;
    caller->world = history->world;
    caller->scheduler = history->world->scheduler;
    world_observe(caller->world,
                  &(struct observer){.arrived = follow_send, .stopped = fail_calls, .context = caller});
    return caller;
}

void caller_free(struct sim_caller *caller)
{
    g_free(caller);
}
