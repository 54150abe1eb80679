#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/http/strangers.h"

enum {
    ROOM = 4,
    CROWD = 40,
    MIB = 1 << 20,
};

static struct env env;
static struct strangers strangers;
static struct stranger crowd[CROWD];
static unsigned entered, evicted;
static bool slow_to_leave;

static void enter(struct stranger *stranger)
{
    assert_ptr_equal(stranger, &crowd[entered++]);
}

static void evict(struct stranger *stranger)
{
    evicted++;
    strangers_see_off(&strangers, stranger);
    if (!slow_to_leave)
        strangers_release(&strangers, stranger);
}

static void pass(uint64_t time_ms)
{
    for (env_run_timers(&env); time_ms > 0; time_ms--) {
        env.now_ms++;
        env_run_timers(&env);
    }
}

static int all_knock(G_GNUC_UNUSED void **state)
{
    env_init(&env, g_rand_new_with_seed(1));
    strangers = (struct strangers){
        .env = &env, .connection_bytes = STRANGERS_ENTRY_BYTES / ROOM, .enter = enter, .evict = evict};
    entered = evicted = 0;
    slow_to_leave = false;
    for (size_t i = 0; i < CROWD; i++) {
        crowd[i] = (struct stranger){0};
        strangers_knock(&strangers, &crowd[i]);
    }
    pass(0);
    return 0;
}

static int all_leave(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < CROWD; i++)
        strangers_release(&strangers, &crowd[i]);
    assert_int_equal(strangers_bytes(&strangers), 0);
    strangers_fini(&strangers);
    env_fini(&env);
    return 0;
}

static void test_a_flood_delays_nobody_beyond_one_grace(G_GNUC_UNUSED void **state)
{
    pass(STRANGER_GRACE_MS - 1);
    assert_int_equal(entered, ROOM);
    pass(1);
    assert_true(evicted > 0);
    strangers_vouch(&strangers, &crowd[entered - 1]); /* An honest one in its midst buys it no time. */
    pass(2);
    assert_int_equal(entered, CROWD);
    assert_int_equal(strangers_bytes(&strangers), STRANGERS_ENTRY_BYTES);
}

static void test_a_newcomer_waits_for_the_evicted_to_be_gone(G_GNUC_UNUSED void **state)
{
    slow_to_leave = true;
    pass(2 * (uint64_t)STRANGER_GRACE_MS);
    assert_int_equal(evicted, 1);
    assert_int_equal(entered, ROOM);
    strangers_release(&strangers, &crowd[0]);
    pass(1);
    assert_int_equal(entered, ROOM + 1);
}

static void test_a_burst_that_signs_steadily_loses_nobody(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < CROWD; i++) {
        pass(STRANGER_GRACE_MS - 1);
        strangers_vouch(&strangers, &crowd[i]);
    }
    assert_int_equal(entered, CROWD);
    assert_int_equal(evicted, 0);
}

static void test_the_signing_of_others_does_not_shelter_one_for_ever(G_GNUC_UNUSED void **state)
{
    for (size_t i = 1; i < STRANGER_BURST_GRACE_MS / 1000; i++) {
        pass(1000);
        strangers_vouch(&strangers, &crowd[i]);
    }
    assert_int_equal(crowd[0].state, STRANGER_INSIDE);
    pass(1000);
    assert_int_equal(crowd[0].state, STRANGER_UNCOUNTED);
}

static void test_growth_stops_at_the_reserve_until_memory_is_freed(G_GNUC_UNUSED void **state)
{
    assert_true(
        strangers_hold(&strangers, &crowd[0], HOLDING_REPLY, STRANGERS_BYTES_MAX - STRANGERS_ENTRY_BYTES));
    assert_false(strangers_hold(&strangers, &crowd[1], HOLDING_REQUEST, 1));
    strangers_see_off(&strangers, &crowd[0]);
    assert_false(strangers_hold(&strangers, &crowd[1], HOLDING_REQUEST, 1));
    strangers_release(&strangers, &crowd[0]);
    assert_true(strangers_hold(&strangers, &crowd[1], HOLDING_REQUEST, MIB));
    strangers_vouch(&strangers, &crowd[1]);
    assert_true(strangers_hold(&strangers, &crowd[1], HOLDING_REQUEST, 2 * (size_t)STRANGERS_BYTES_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_flood_delays_nobody_beyond_one_grace, all_knock, all_leave),
        cmocka_unit_test_setup_teardown(test_a_newcomer_waits_for_the_evicted_to_be_gone, all_knock,
                                        all_leave),
        cmocka_unit_test_setup_teardown(test_a_burst_that_signs_steadily_loses_nobody, all_knock, all_leave),
        cmocka_unit_test_setup_teardown(test_the_signing_of_others_does_not_shelter_one_for_ever, all_knock,
                                        all_leave),
        cmocka_unit_test_setup_teardown(test_growth_stops_at_the_reserve_until_memory_is_freed, all_knock,
                                        all_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
