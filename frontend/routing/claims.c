#include "frontend/routing/claims.h"

#include "common/base/log.h"
#include "common/base/record.h"
#include "frontend/routing/hints.h"

/* What a FIFO partition has available is groups, and one of them may fill a receive. */
static uint64_t share_of(const struct claim *claim)
{
    return claim->leg.queue->record->settings->fifo ? MIN(claim->wanted, 1) : claim->wanted;
}

struct claim *claim_start(struct operation *operation, uint32_t partition, Pb__ReceiveRequest *receive,
                          bool paid, leg_done *done)
{
    struct router *router = operation->router;
    struct hint *hint = hint_of(operation->queue, partition);
    receive->in_flight_elsewhere = operation->queue->in_flight - hint->in_flight;
    Pb__PartitionRequest request = PB__PARTITION_REQUEST__INIT;
    request.kind_case = PB__PARTITION_REQUEST__KIND_RECEIVE;
    request.receive = receive;
    request.paid = paid;

    struct claim *claim = leg_start(operation, partition, &request, sizeof *claim, done);
    claim->wanted = receive->replay_only ? 0 : receive->max_messages;
    claim->visibility_s = receive->visibility_s;
    claim->leaderless = shard_client_copies(router->client, hint->shard) == 0;
    hint->claimed += share_of(claim);
    return claim;
}

void claim_settle(struct claim *claim)
{
    struct hint *hint = hint_of(claim->leg.queue, claim->leg.partition);
    hint->claimed -= share_of(claim);
    hint->overdue -= claim->overdue;
    hints_wake(claim->leg.queue);
}

void claim_mark_overdue(struct claim *claim)
{
    env_count(claim->leg.operation->router->env, "claim_overdue");
    claim->overdue = true;
    hint_of(claim->leg.queue, claim->leg.partition)->overdue++;
}

bool claim_withdraw(struct claim *claim)
{
    if (!claim->leaderless || claim->leg.epoch != claim->leg.operation->router->epochs[claim->leg.shard])
        return false;
    claim_settle(claim);
    leg_cancel(&claim->leg);
    return true;
}

static bool is_intact(const Pb__Delivery *delivery)
{
    const Pb__Message *message = delivery->message;
    return delivery->receipt != NULL && message != NULL &&
           content_checksum(message->content.data, message->content.len) == message->checksum;
}

static void add(struct hand *hand, Pb__Delivery *delivery)
{
    hand->deliveries[hand->count++] = delivery;
}

static void ignore_results(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Pb__ItemResult *results,
                           G_GNUC_UNUSED size_t count)
{
}

/* It is never too late to ask: the leader refuses if the message has become another consumer's. */
static void give_back_unread(const struct hand *hand, struct queue *queue, uint32_t visibility_s)
{
    if (hand->count == 0)
        return;
    Pb__ReceiptChange changes[BATCH_MAX];
    Pb__ReceiptChange *list[BATCH_MAX];
    for (size_t i = 0; i < hand->count; i++) {
        pb__receipt_change__init(&changes[i]);
        changes[i].receipt = hand->deliveries[i]->receipt;
        changes[i].visibility_s = visibility_s;
        changes[i].unread = true;
        list[i] = &changes[i];
    }
    env_count(queue->router->env, "deliveries_given_back");
    router_change_visibility(queue->router, queue, list, hand->count, ignore_results, NULL);
}

size_t hand_take(struct hand *hand, const struct claim *claim, const Pb__PartitionResponse *response,
                 size_t room, bool give_back)
{
    struct queue *queue = claim->leg.queue;
    struct hand surplus = {0};
    struct hand withheld = {0};
    size_t lost = 0;
    for (size_t i = 0; i < MIN(response->n_deliveries, BATCH_MAX); i++) {
        Pb__Delivery *delivery = response->deliveries[i];
        /* On a FIFO queue, what follows a damaged message must not overtake it. */
        if (is_intact(delivery) && (lost == 0 || !queue->record->settings->fifo)) {
            add(i - lost < room ? hand : &surplus, delivery);
            continue;
        }
        lost++;
        if (delivery->receipt != NULL)
            add(&withheld, delivery);
    }
    if (lost > 0) {
        env_count(queue->router->env, "delivery_damaged");
        log_warning("a message from partition %u of %s failed its checksum, and will be delivered again",
                    claim->leg.partition, queue->record->settings->name);
    }
    if (give_back) {
        give_back_unread(&surplus, queue, 0);
        /* These stay hidden, or lasting damage would keep polls spinning. */
        give_back_unread(&withheld, queue, claim->visibility_s);
    }
    return lost;
}

void hand_keep(struct hand *hand, struct arena *arena)
{
    for (; hand->kept < hand->count; hand->kept++)
        hand->deliveries[hand->kept] = record_copy(arena, hand->deliveries[hand->kept]);
}

void hand_give_back(struct hand *hand, struct queue *queue)
{
    give_back_unread(hand, queue, 0);
    *hand = (struct hand){0};
}
