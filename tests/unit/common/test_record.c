#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/record.h"
#include "common/logic/frame.h"
#include "proto/backup.pb-c.h"

static void test_a_foreign_record_may_have_an_unknown_field_but_none_numbered_0(G_GNUC_UNUSED void **state)
{
    static const uint8_t field_16[] = {0x80, 0x01, 0x05};
    static const uint8_t field_0[] = {0x80, 0x00, 0x05};
    struct arena arena = {0};
    assert_non_null(record_unpack_foreign(&arena, &pb__backup_end__descriptor, field_16, sizeof field_16));
    assert_null(record_unpack_foreign(&arena, &pb__backup_end__descriptor, field_0, sizeof field_0));
    arena_clear(&arena);
}

static void test_a_frame_with_a_field_numbered_0_at_any_depth_is_refused(G_GNUC_UNUSED void **state)
{
    /* An empty envelope, and then one with a request whose origin ends in the field. */
    uint8_t frame[] = {0x08, 0x01, 0x12, 0x00, 0x12, 0x07, 0x22, 0x05, 0x1a, 0x03, 0x80, 0x01, 0x05};
    struct arena arena = {0};
    assert_non_null(frame_read(&arena, frame, sizeof frame, NULL));
    frame[sizeof frame - 2] = 0x00;
    assert_null(frame_read(&arena, frame, sizeof frame, NULL));
    arena_clear(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_foreign_record_may_have_an_unknown_field_but_none_numbered_0),
        cmocka_unit_test(test_a_frame_with_a_field_numbered_0_at_any_depth_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
