#include "frontend/faults/dials.h"

struct held_call {
    struct call *call;
    call_handler *handle;
};

static char *queue_name(const struct call *call)
{
    return queue_record(call->queue)->settings->name;
}

static const Pb__Fault *dials_of(const struct call *call)
{
    return call->config->faults
               ? fault_table_dials(faults_table(router_faults(call->router)), queue_name(call))
               : NULL;
}

/* With one series for all front ends, a call retried through each in turn would meet the same fate. */
static uint64_t draw(const struct call *call, Pb__Dial dial)
{
    struct faults *faults = router_faults(call->router);
    return fault_table_draw(faults_table(faults), faults_process_name(faults), queue_name(call), dial);
}

static void record(const struct call *call, Pb__Dial dial)
{
    Pb__ServerEvent event = PB__SERVER_EVENT__INIT;
    event.kind = PB__EVENT_KIND__EVENT_DIAL;
    event.dial = dial;
    event.queue = queue_name(call);
    event.action = (char *)call->action;
    faults_record(router_faults(call->router), &event);
}

static void lose_reply(struct call *call)
{
    record(call, PB__DIAL__DIAL_LOST_REPLIES);
    call_fail(call, API_INTERNAL_FAILURE,
              "The call took effect, but the queue's lost-replies dial hid its answer.");
}

static void fail_as_throttled(struct call *call)
{
    GError *error = api_error_of_status(call->config, PB__STATUS__THROTTLED);
    g_prefix_error(&error, "Throttled by the queue's dial. ");
    record(call, PB__DIAL__DIAL_THROTTLES);
    call_refuse(call, error);
}

static void decide(struct call *call, call_handler *handle)
{
    const Pb__Fault *dials = dials_of(call);
    if (dials == NULL) {
        handle(call);
    } else if (falls_within(draw(call, PB__DIAL__DIAL_THROTTLES), dials->throttles)) {
        fail_as_throttled(call);
    } else if (falls_within(draw(call, PB__DIAL__DIAL_ERRORS), dials->errors)) {
        record(call, PB__DIAL__DIAL_ERRORS);
        call_fail(call, API_INTERNAL_FAILURE, "The queue's errors dial failed this call.");
    } else {
        if (falls_within(draw(call, PB__DIAL__DIAL_LOST_REPLIES), dials->lost_replies))
            call->instead_of_answer = lose_reply;
        handle(call);
    }
}

static void resume(void *context)
{
    const struct held_call *held = context;
    decide(held->call, held->handle);
}

static bool handles_messages(const char *action)
{
    static const char *const prefixes[] = {"SendMessage", "ReceiveMessage", "DeleteMessage",
                                           "ChangeMessageVisibility"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(action, prefixes[i]))
            return true;
    return false;
}

void dials_run(struct call *call, call_handler *handle)
{
    const Pb__Fault *dials = call->queue == NULL ? NULL : dials_of(call);
    if (dials == NULL || !handles_messages(call->action)) {
        handle(call);
    } else if (dials->latency_ms == 0) {
        decide(call, handle);
    } else {
        struct held_call *held = ARENA_NEW(&call->arena, struct held_call, 1);
        *held = (struct held_call){call, handle};
        record(call, PB__DIAL__DIAL_LATENCY);
        faults_defer(router_faults(call->router), (uint64_t)dials->latency_ms, resume, held);
    }
}

bool dials_miss_delete(struct call *call)
{
    const Pb__Fault *dials = dials_of(call);
    return dials != NULL && falls_within(draw(call, PB__DIAL__DIAL_MISS_DELETES), dials->miss_deletes);
}

void dials_set_reordering(struct call *call, struct receive_options *options)
{
    const Pb__Fault *dials = dials_of(call);
    if (dials != NULL && dials->reorder > 0) {
        options->reorder = dials->reorder;
        options->reorder_seed = draw(call, PB__DIAL__DIAL_REORDER);
    }
}
