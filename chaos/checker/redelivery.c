/* Why a stored copy came again: what became of the delete and the lease of the delivery before. */
#include "chaos/checker/rules.h"

/* Servers count whole milliseconds, so a lease can be that much short at each end. */
#define CLOCK_GRAIN_US UINT64_C(2000)

/* What the holder of the earlier delivery was told, before the later one was made. */
struct tenure {
    uint64_t lease_end_us;      /* The lease is sure to last until then. */
    const struct step *grant;   /* The receive, or the last change that was acknowledged. */
    const struct step *removal; /* An acknowledged delete: one that came in time, if any did. */
    bool removed_in_time;
    bool missed;                       /* A dial made such a delete miss. */
    bool thwarted;                     /* A dial failed a delete that came in time. */
    const struct term_record *dropped; /* Lost one that came in time. */
};

static uint64_t deadline_us(uint64_t from_us, uint32_t visibility_s)
{
    return MAX(from_us + visibility_s * US_PER_S, CLOCK_GRAIN_US) - CLOCK_GRAIN_US;
}

static uint64_t asked_deadline_us(const struct step *change)
{
    return deadline_us(change->call->start_us, change->item->visibility_s);
}

static bool both_traced(const struct step *one, const struct step *other)
{
    return one->item->trace.term != 0 && other->item->trace.term != 0 &&
           one->item->trace.shard == other->item->trace.shard;
}

static bool surely_before(const struct step *one, const struct step *other)
{
    return both_traced(one, other) ? trace_order(&one->item->trace, &other->item->trace) < 0
                                   : one->call->end_us < other->call->start_us;
}

/* Whether receives, changes and deletes are answered only once they are committed. */
static bool is_strict(const struct inquiry *inquiry, const struct handout *handout)
{
    return handout->place->queue->fifo || inquiry->replicated_acks;
}

/* A leader that never heard of the lease can have given the message to a call that no client saw. */
static bool finds_lease(const struct inquiry *inquiry, const struct handout *holder, const struct step *grant,
                        const struct step *use)
{
    return is_strict(inquiry, holder) || !both_traced(grant, use) ||
           survival_is_sure(inquiry->survival, &grant->item->trace, &use->item->trace);
}

static void note_delete(const struct inquiry *inquiry, struct tenure *tenure, const struct step *use,
                        const struct step *later, bool in_time)
{
    tenure->thwarted |= in_time && use->call->dial;
    if (step_result(use) != RESULT_OK ||
        !(surely_before(use, later) || (in_time && !both_traced(use, later))))
        return;
    tenure->missed |= use->item->trace.dial;
    if (tenure->dropped == NULL && in_time)
        tenure->dropped = survival_dropped_by(inquiry->survival, &use->item->trace);
    if (!tenure->removed_in_time)
        tenure->removal = use;
    tenure->removed_in_time |= in_time;
}

static struct tenure tenure_of(const struct inquiry *inquiry, const struct handout *earlier,
                               const struct step *later)
{
    struct tenure tenure = {.grant = &earlier->receive,
                            .missed = survival_missed(inquiry->survival, &earlier->receive.item->trace)};
    uint64_t granted_us = deadline_us(earlier->made_after_us, earlier->receive.call->visibility_s);
    uint64_t doubted_us = NO_TIME; /* A change of unknown outcome can act at any time. */
    STEPS_EACH (use, earlier->uses) {
        if (use->call->action == ACTION_CHANGE && step_result(use) == RESULT_UNKNOWN)
            doubted_us = MIN(doubted_us, asked_deadline_us(use));
    }
    STEPS_EACH (use, earlier->uses) {
        if (use->call->action == ACTION_DELETE) {
            const bool in_time = use->call->end_us < MIN(granted_us, doubted_us) &&
                                 finds_lease(inquiry, earlier, tenure.grant, use);
            note_delete(inquiry, &tenure, use, later, in_time);
        } else if (step_result(use) == RESULT_OK && !surely_before(later, use)) {
            const bool replaces = surely_before(tenure.grant, use) || tenure.grant == &earlier->receive;
            granted_us = replaces ? asked_deadline_us(use) : MIN(granted_us, asked_deadline_us(use));
            if (!surely_before(use, tenure.grant))
                tenure.grant = use;
        }
    }
    tenure.lease_end_us = MIN(granted_us, doubted_us);
    return tenure;
}

static bool binds(const struct inquiry *inquiry, const struct step *step, const struct handout *later)
{
    return is_strict(inquiry, later) ||
           survival_is_sure(inquiry->survival, &step->item->trace, &later->receive.item->trace);
}

static bool is_resurrected(const struct inquiry *inquiry, const struct tenure *tenure,
                           const struct handout *later)
{
    if (tenure->removal == NULL || tenure->missed || !binds(inquiry, tenure->removal, later))
        return false;
    /* With no trace, a delete that a dial made miss looks like any other. */
    if (inquiry->dialled && tenure->removal->item->trace.term == 0 && !later->place->queue->fifo)
        return false;
    return tenure->removed_in_time || later->place->queue->fifo;
}

/* Without traces, two receives that overlap can have acted in the other order. */
static bool may_be_swapped(const struct inquiry *inquiry, const struct handout *earlier,
                           const struct handout *later)
{
    return !surely_before(&earlier->receive, &later->receive) &&
           tenure_of(inquiry, later, &earlier->receive).lease_end_us <= earlier->receive.call->end_us;
}

/* Where stale receipts are honoured, any former holder can cut a lease short. */
static bool is_shared(const struct inquiry *inquiry, const struct handout *handout)
{
    return inquiry->stale_receipts_honoured && !handout->place->queue->fifo &&
           handout != handout->life->handouts[0];
}

static void examine_promises(struct inquiry *inquiry, const struct tenure *tenure,
                             const struct handout *earlier, const struct handout *later)
{
    if (is_shared(inquiry, earlier) || may_be_swapped(inquiry, earlier, later))
        return;
    if (is_resurrected(inquiry, tenure, later))
        accuse(inquiry->breaches, BREACH_RESURRECTED, later->life, later,
               "was delivered after line %zu deleted it", tenure->removal->call->line);
    else if (later->receive.call->end_us < tenure->lease_end_us && !tenure->missed &&
             binds(inquiry, tenure->grant, later))
        accuse(inquiry->breaches, BREACH_OVERLAP, later->life, later,
               "was delivered inside the lease that line %zu gave", tenure->grant->call->line);
}

static bool count_moved_by(const struct handout *earlier, const struct handout *later, int64_t least,
                           int64_t most)
{
    const int64_t before = earlier->receive.item->receive_count;
    const int64_t after = later->receive.item->receive_count;
    return before != 0 && after != 0 && after - before >= least && after - before <= most;
}

/* A late delete does nothing if a delivery that no client saw has come between. The count shows one,
 * unless it was given back. */
static bool was_superseded(const struct inquiry *inquiry, const struct tenure *tenure,
                           const struct handout *earlier, const struct handout *later)
{
    const bool uncounted = survival_dropped_by(inquiry->survival, &earlier->receive.item->trace) != NULL;
    return !tenure->removed_in_time &&
           survival_dropped_by(inquiry->survival, &tenure->removal->item->trace) == NULL &&
           count_moved_by(earlier, later, uncounted ? 1 : 2, UINT32_MAX);
}

static enum cause find_cause(const struct inquiry *inquiry, const struct tenure *tenure,
                             const struct handout *earlier, struct handout *later)
{
    if (tenure->missed)
        return CAUSE_DIAL;
    if ((later->proof = tenure->dropped) != NULL)
        return CAUSE_LOST_DELETE;
    if (tenure->removal != NULL && !was_superseded(inquiry, tenure, earlier, later))
        return CAUSE_UNKNOWN;
    if ((later->proof = survival_dropped_by(inquiry->survival, &tenure->grant->item->trace)) != NULL)
        return CAUSE_LOST_RECEIVE;

    const struct trace *trace = &later->receive.item->trace;
    const bool kept = binds(inquiry, tenure->grant, later);
    if (!kept && count_moved_by(earlier, later, -(int64_t)UINT32_MAX, 0))
        return tenure->grant == &earlier->receive ? CAUSE_LOST_RECEIVE : CAUSE_UNKNOWN;
    const bool unwitnessed = !kept && trace->term != 0 && !survival_knows_term(inquiry->survival, trace);
    if (unwitnessed || later->receive.call->end_us < tenure->lease_end_us)
        return CAUSE_UNKNOWN;
    return tenure->thwarted ? CAUSE_DIAL : CAUSE_LAPSED_VISIBILITY;
}

void examine_redelivery(struct inquiry *inquiry, const struct handout *earlier, struct handout *later)
{
    /* Without ids, the two may be copies from different sends. */
    if (later->receive.item->id == NULL && later->life->attempts > 1) {
        later->cause = CAUSE_UNKNOWN;
        return;
    }
    const struct tenure tenure = tenure_of(inquiry, earlier, &later->receive);
    examine_promises(inquiry, &tenure, earlier, later);
    later->cause = find_cause(inquiry, &tenure, earlier, later);
    if (later->cause == CAUSE_LAPSED_VISIBILITY && binds(inquiry, tenure.grant, later) &&
        !is_shared(inquiry, earlier) && surely_before(&earlier->receive, &later->receive))
        later->made_after_us = MAX(later->made_after_us, tenure.lease_end_us);
}
