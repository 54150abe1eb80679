#include "replication/raft/form.h"

#define COUNT_MAX (UINT64_MAX / 2)

/* Only the start of a log has no term. */
static bool position_possible(uint64_t index, uint64_t term, uint64_t senders_term)
{
    return index <= COUNT_MAX && term <= senders_term && (index > 0 || term == 0);
}

static bool append_well_formed(const Pb__Append *append, uint64_t senders_term)
{
    uint64_t term = append->previous_term;
    for (size_t i = 0; i < append->n_entries; i++) {
        if (append->entries[i]->term < term)
            return false;
        term = append->entries[i]->term;
    }
    return term <= senders_term && position_possible(append->previous_index, append->previous_term, term);
}

bool message_well_formed(const Pb__PeerMessage *message)
{
    if (message->term > COUNT_MAX)
        return false;
    if (message->kind_case == PB__PEER_MESSAGE__KIND_APPEND)
        return append_well_formed(message->append, message->term);
    if (message->kind_case == PB__PEER_MESSAGE__KIND_ACK)
        return message->ack->synced <= message->ack->accepted;
    if (message->kind_case == PB__PEER_MESSAGE__KIND_OFFER) {
        const Pb__Position *position = message->offer->position;
        return position != NULL && position_possible(position->index, position->term, message->term);
    }
    return true;
}
