/* Deletes and visibility changes: what a receipt is still good for. */
#include "storage-node/leader/dials.h"
#include "storage-node/leader/serve.h"
#include "storage-node/leader/toll.h"
#include "storage-node/partition/apply.h"

enum {
    LEASE_MAX_S = 12 * 60 * 60
};

enum standing {
    RECEIPT_GOOD,
    RECEIPT_SPENT,   /* The message is gone, or a later receive has it on a standard queue. */
    RECEIPT_EXPIRED, /* FIFO only. */
};

static struct delivery_id delivery_of(const Pb__Receipt *receipt)
{
    return (struct delivery_id){receipt->term, receipt->index};
}

static enum standing standing_of(const struct lead *lead, const Pb__Receipt *receipt,
                                 const struct message *message)
{
    const uint64_t now_ms = lead->schedule.now_ms;
    if (message == NULL) {
        const struct claim *claim = claims_find(&lead->schedule.claims, receipt->message);
        const bool lives_on =
            lead->settings->fifo && ((claim != NULL && claim->moving) ||
                                     partition_moved_away(lead->partition, receipt->message, now_ms));
        return lives_on ? RECEIPT_EXPIRED : RECEIPT_SPENT;
    }
    const struct lease *lease = claims_lease(&lead->schedule.claims, message);
    const int age = delivery_order(delivery_of(receipt), lease->delivery);
    if (lead->settings->fifo)
        return age == 0 && now_ms < lease->visible_at_ms ? RECEIPT_GOOD : RECEIPT_EXPIRED;
    /* A receipt is newer than the lease if its receive was lost with a leader. */
    return age >= 0 || lead->config->stale_receipts == STALE_RECEIPTS_HONOUR ? RECEIPT_GOOD : RECEIPT_SPENT;
}

/* A receipt from a later term shows that this leader has been deposed. */
static bool refuse_if_deposed(struct lead *lead, struct shard_call *call, const Pb__ReceiptsRequest *request)
{
    for (size_t i = 0; i < request->n_changes; i++) {
        if (request->changes[i]->receipt->term > lead_next_entry(lead).term) {
            shard_refuse(call, PB__STATUS__NOT_LEADER);
            return true;
        }
    }
    return false;
}

void serve_delete(struct lead *lead, struct shard_call *call, const Pb__PartitionRequest *request)
{
    const Pb__ReceiptsRequest *receipts = request->delete_messages;
    if (refuse_if_deposed(lead, call, receipts))
        return;
    struct toll toll = toll_begin(lead, call, request, PB__METERED_ACTION__METERED_DELETE);
    Pb__Status verdicts[BATCH_MAX];
    uint64_t removals[BATCH_MAX];
    Pb__PartitionCommand command = PB__PARTITION_COMMAND__INIT;
    command.n_verdicts = receipts->n_changes;
    command.verdicts = verdicts;
    command.removals = removals;
    size_t throttled = 0;
    for (size_t i = 0; i < receipts->n_changes; i++) {
        const Pb__Receipt *receipt = receipts->changes[i]->receipt;
        const struct message *message = schedule_find(&lead->schedule, receipt->message);
        if (!toll_pay_for_group(&toll,
                                (struct spender){.group_hash = message == NULL ? 0 : message->group_hash})) {
            verdicts[i] = PB__STATUS__THROTTLED;
            throttled++;
            continue;
        }
        const enum standing standing = standing_of(lead, receipt, message);
        verdicts[i] = standing == RECEIPT_EXPIRED ? PB__STATUS__RECEIPT_EXPIRED : PB__STATUS__OK;
        if (standing == RECEIPT_GOOD && !dial_misses(lead, receipts->changes[i])) {
            schedule_remove(&lead->schedule, message, false);
            removals[command.n_removals++] = receipt->message;
        }
    }
    if (throttled == receipts->n_changes)
        lead_refuse(lead, call, PB__STATUS__THROTTLED);
    else
        lead_log_decision(lead, call, &command);
}

/* Only the latest delivery, even if it has lapsed, and only once. A receive that was lost with a leader
 * left nothing to undo. */
static bool can_be_undone(const struct lead *lead, const Pb__Receipt *receipt, const struct message *message)
{
    const struct lease *lease = message == NULL ? NULL : claims_lease(&lead->schedule.claims, message);
    return lease != NULL && !lease->changed && delivery_order(delivery_of(receipt), lease->delivery) == 0;
}

static Pb__Status change_one(struct lead *lead, const Pb__ReceiptChange *change, Pb__Extension *extension)
{
    const struct message *message = schedule_find(&lead->schedule, change->receipt->message);
    const enum standing standing = standing_of(lead, change->receipt, message);
    if (change->unread ? !can_be_undone(lead, change->receipt, message) : standing != RECEIPT_GOOD)
        return standing == RECEIPT_EXPIRED ? PB__STATUS__RECEIPT_EXPIRED : PB__STATUS__MESSAGE_GONE;

    const struct instant now = lead_now(lead);
    const struct delivery_id delivery = delivery_of(change->receipt);
    struct lease lease = *claims_lease(&lead->schedule.claims, message);
    if (!change->unread && delivery_order(delivery, lease.delivery) <= 0 && !lease.changed &&
        lease.visible_at_ms == lease.received_at_ms)
        return PB__STATUS__MESSAGE_GONE; /* Received with a timeout of 0, so it was never in flight. */
    lease_change(&lease, delivery, now, now.time_ms + change->visibility_s * UINT64_C(1000));
    if ((now.time_ms - lease.received_at_ms) / 1000 + change->visibility_s > LEASE_MAX_S)
        return PB__STATUS__LEASE_TOO_LONG;

    if (change->unread)
        lease_discount(&lease);
    schedule_hide(&lead->schedule, message, &lease);
    extension->unread = change->unread;
    extension->message = message->number;
    extension->term = delivery.term;
    extension->index = delivery.index;
    extension->visible_at_ms = lease.visible_at_ms;
    return PB__STATUS__OK;
}

void serve_change_visibility(struct lead *lead, struct shard_call *call, const Pb__PartitionRequest *request)
{
    const Pb__ReceiptsRequest *receipts = request->change_visibility;
    if (refuse_if_deposed(lead, call, receipts))
        return;
    Pb__Status verdicts[BATCH_MAX];
    Pb__PartitionCommand command = PB__PARTITION_COMMAND__INIT;
    command.n_verdicts = receipts->n_changes;
    command.verdicts = verdicts;
    command.extensions =
        record_new_list(shard_call_arena(call), &pb__extension__descriptor, receipts->n_changes);
    for (size_t i = 0; i < receipts->n_changes; i++) {
        verdicts[i] = change_one(lead, receipts->changes[i], command.extensions[command.n_extensions]);
        command.n_extensions += verdicts[i] == PB__STATUS__OK;
    }
    lead_log_decision(lead, call, &command);
}
