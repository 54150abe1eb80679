/* claims.h: a receive request at one partition, and the deliveries that a poll has in hand. */
#pragma once

#include "common/logic/placement.h"
#include "frontend/routing/operation.h"

struct claim {
    struct leg leg;
    uint32_t wanted;
    uint32_t visibility_s;
    bool leaderless; /* No leader was in reach when it was made. */
    bool overdue;
};

/* Counts the claim in the partition's hint, so that no other poll is woken for the same messages. */
struct claim *claim_start(struct operation *operation, uint32_t partition, Pb__ReceiveRequest *receive,
                          bool paid, leg_done *done);
/* Takes it out of the hint again. Its `done` calls this first. */
void claim_settle(struct claim *claim);
/* Other polls go round the partition until it answers. */
void claim_mark_overdue(struct claim *claim);
/* Cancels a claim that has not left this process; returns whether it did. */
bool claim_withdraw(struct claim *claim);

/* Zeroed, it is empty. */
struct hand {
    Pb__Delivery *deliveries[BATCH_MAX];
    size_t count;
    size_t kept; /* The others still point into a response. */
};

/* Takes up to `room` deliveries; returns how many the claim has lost to a wrong checksum. With
 * `give_back`, the receive does not count for those, nor for the ones that do not fit. */
size_t hand_take(struct hand *hand, const struct claim *claim, const Pb__PartitionResponse *response,
                 size_t room, bool give_back);
/* Copies what still points into a response. */
void hand_keep(struct hand *hand, struct arena *arena);
/* Makes the messages visible again and uncounts their receive, as far as can be done. Empties the hand. */
void hand_give_back(struct hand *hand, struct queue *queue);
