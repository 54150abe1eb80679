#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "replication/cluster/peers.h"
#include "replication/raft/form.h"

static void test_terms_rise_from_the_previous_entry_to_the_sender(G_GNUC_UNUSED void **state)
{
    static const struct {
        uint64_t previous_index, previous_term, first_term, second_term, senders_term;
        bool well_formed;
    } cases[] = {
        {1, 0, 1, 1, 1, true},           {7, 2, 2, 3, 4, true},           {7, 3, 2, 3, 4, false},
        {7, 2, 3, 2, 4, false},          {7, 2, 2, 5, 4, false},          {0, 1, 1, 1, 1, false},
        {UINT64_MAX, 1, 1, 1, 1, false}, {7, 2, 2, 2, UINT64_MAX, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Pb__Entry first = {.term = cases[i].first_term};
        Pb__Entry second = {.term = cases[i].second_term};
        Pb__Append append = {.previous_index = cases[i].previous_index,
                             .previous_term = cases[i].previous_term,
                             .n_entries = 2,
                             .entries = (Pb__Entry *[]){&first, &second}};
        Pb__PeerMessage *message = PEER_MESSAGE(APPEND, append, &append);
        message->term = cases[i].senders_term;
        assert_int_equal(message_well_formed(message), cases[i].well_formed);
    }
}

static void test_no_more_is_synced_than_accepted(G_GNUC_UNUSED void **state)
{
    Pb__Ack ack = {.accepted = 5, .synced = 5};
    assert_true(message_well_formed(PEER_MESSAGE(ACK, ack, &ack)));
    ack.synced++;
    assert_false(message_well_formed(PEER_MESSAGE(ACK, ack, &ack)));
}

static void test_an_offer_needs_a_position_that_its_sender_can_have(G_GNUC_UNUSED void **state)
{
    Pb__SnapshotOffer offer = PB__SNAPSHOT_OFFER__INIT;
    Pb__PeerMessage *message = PEER_MESSAGE(OFFER, offer, &offer);
    assert_false(message_well_formed(message));
    offer.position = &(Pb__Position){.index = 9, .term = 1};
    assert_false(message_well_formed(message));
    message->term = 1;
    assert_true(message_well_formed(message));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_terms_rise_from_the_previous_entry_to_the_sender),
        cmocka_unit_test(test_no_more_is_synced_than_accepted),
        cmocka_unit_test(test_an_offer_needs_a_position_that_its_sender_can_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
