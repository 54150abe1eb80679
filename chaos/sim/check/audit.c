/* What concerns whole calls: errors (P6), refusals and counts (P7). */
#include "chaos/sim/check/audit.h"

#include <string.h>

#include "chaos/sim/check/inference.h"
#include "chaos/sim/check/violation.h"

/* A purge reaches the gate and the original's partition at different moments. */
static bool meets_purge(const struct sim_message *message)
{
    return may_have_run(message->subject, PB__CATALOG_REQUEST__KIND_PURGE_QUEUE,
                        (struct span){message->send->started_us, message->send->ended_us});
}

/* Such a message cannot be stored any more, even if its id has become free. */
static bool is_followed_in_its_call(const struct sim_message *message)
{
    const struct sim_call *send = message->send;
    for (size_t i = send->count - 1; send->messages[i] != message; i--) {
        if (strcmp(send->messages[i]->group, message->group) == 0)
            return true;
    }
    return false;
}

/* A spread queue cannot answer a repeat from another group if the original is not there. */
static bool follows_failed_original(const struct sim_message *message)
{
    const GPtrArray *all = message->subject->messages;
    for (guint i = 0; i < all->len && message->subject->fifo && message->subject->partitions > 1; i++) {
        const struct sim_message *other = all->pdata[i];
        if (strcmp(other->dedup_id, message->dedup_id) == 0 && strcmp(other->group, message->group) != 0 &&
            other->send->started_us < message->send->ended_us &&
            (call_horizon_us(other->send) == NEVER || meets_purge(other) ||
             (meets_purge(message) && is_followed_in_its_call(message))))
            return true;
    }
    return false;
}

static bool has_error(const struct sim_history *history, const struct sim_call *call)
{
    if (call->kind != CALL_SEND)
        return outcome_of(call->status) == OUTCOME_UNKNOWN;
    for (size_t i = 0; i < call->count; i++) {
        if (outcome_of(call->statuses[i]) != OUTCOME_UNKNOWN)
            continue;
        /* With three copies required, a restart is enough to refuse sends. */
        const bool excused = call->statuses[i] == PB__STATUS__TOO_FEW_COPIES
                                 ? history->world->config.min_copies == ZONE_COUNT
                                 : follows_failed_original(call->messages[i]);
        if (!excused)
            return true;
    }
    return false;
}

static void audit_no_error(const struct sim_history *history, const struct sim_call *call)
{
    REQUIRE(call->ended_us == NEVER || !has_error(history, call),
            "P6: a call on %s from %.6f s ended as %s, with every partition in reach", call->subject->name,
            seconds(call->started_us), status_name(call->status));
}

static bool surely_exists(const struct subject *subject, struct span time_us)
{
    for (guint i = 0; i < subject->catalog_calls->len; i++) {
        const struct sim_call *call = subject->catalog_calls->pdata[i];
        if (call->request->kind_case == PB__CATALOG_REQUEST__KIND_CREATE_QUEUE &&
            call->status == PB__STATUS__OK && call->ended_us < time_us.low &&
            !may_be_deleted(subject, call->response->queue->settings->queue_id, time_us.high))
            return true;
    }
    return false;
}

static bool surely_deleted(const struct sim_call *use)
{
    for (guint i = 0; i < use->subject->catalog_calls->len; i++) {
        const struct sim_call *call = use->subject->catalog_calls->pdata[i];
        if (call->request->kind_case == PB__CATALOG_REQUEST__KIND_DELETE_QUEUE &&
            call->status == PB__STATUS__OK && call->request->delete_queue->queue_id == use->queue_id &&
            call->ended_us < use->started_us)
            return true;
    }
    return false;
}

static void audit_existence(const struct sim_call *call)
{
    const struct subject *subject = call->subject;
    if (call->kind == CALL_SEND && call->status == PB__STATUS__OK)
        REQUIRE(!surely_deleted(call), "P2: a deleted %s took message %u", subject->name,
                call->messages[0]->id);
    if (call->status != PB__STATUS__NO_SUCH_QUEUE)
        return;
    const bool right = call->queue_id != 0
                           ? may_be_deleted(subject, call->queue_id, call->ended_us)
                           : !surely_exists(subject, (struct span){call->started_us, call->ended_us});
    REQUIRE(right, "P7: a call from %.6f s was told that %s does not exist", seconds(call->started_us),
            subject->name);
}

/* A count includes deletes that are not committed yet, and that may be refused in the end. */
static bool is_being_deleted(const struct sim_message *message, const struct sim_call *count)
{
    for (const struct delivery *delivery = message->deliveries; delivery != NULL; delivery = delivery->next) {
        for (const struct sim_action *action = delivery->actions; action != NULL; action = action->next) {
            if (action->call->kind == CALL_DELETE && action->call->started_us <= count->ended_us &&
                action->call->ended_us >= count->started_us)
                return true;
        }
    }
    return false;
}

/* A deposed leader may still count, but none that is older than one that this front end has used. */
static void audit_count(const struct sim_call *call)
{
    uint64_t surely_held = 0;
    for (guint i = 0; i < call->subject->messages->len; i++) {
        const struct sim_message *message = call->subject->messages->pdata[i];
        const struct sim_call *send = message->send;
        surely_held += message->stored == OUTCOME_DONE && call_horizon_us(send) < call->started_us &&
                       send->queue_id == call->queue_id && send->frontend == call->frontend &&
                       send->frontend_life == call->frontend_life && !may_be_gone(message, call->ended_us) &&
                       !is_being_deleted(message, call);
    }
    const uint64_t counted = call->counts.visible + call->counts.in_flight + call->counts.delayed;
    REQUIRE(counted >= surely_held,
            "P7: at %.6f s %s was said to hold %" G_GUINT64_FORMAT
            " messages, of at least %" G_GUINT64_FORMAT,
            seconds(call->ended_us), call->subject->name, counted, surely_held);
}

static void audit_subject(const struct sim_history *history, const struct subject *subject,
                          enum weather weather)
{
    for (guint i = 0; i < subject->calls->len; i++) {
        const struct sim_call *call = subject->calls->pdata[i];
        if (weather >= WEATHER_FAIR)
            audit_no_error(history, call);
        audit_existence(call);
        if (call->kind == CALL_COUNT && call->status == PB__STATUS__OK && subject->dead_letter == NULL)
            audit_count(call);
    }
    for (guint i = 0; i < subject->messages->len; i++)
        audit_deliveries(history, subject->messages->pdata[i], weather);
    if (subject->fifo)
        audit_fifo(subject);
    if (subject->fifo && weather == WEATHER_CALM)
        audit_throttle(history, subject);
}

void audit(const struct sim_history *history, enum weather weather)
{
    for (guint i = 0; i < history->subjects->len; i++)
        audit_subject(history, history->subjects->pdata[i], weather);
}
