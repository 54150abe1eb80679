/* The quick ways of reading and writing JSON give just what cJSON does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "frontend/protocol/json_input.h"
#include "frontend/protocol/json_output.h"
#include "frontend/protocol/long_strings.h"

enum {
    DOCUMENTS = 3000,
    DEPTH = 3,
};

static char *random_text(GRand *random)
{
    static const char plain[] = "ab {}[]:,\x7f";
    static const char *const rare[] = {"\"", "\\", "\n", "\x1f", "é", "\\u"};
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, g_rand_boolean(random) ? 20 : 200); left > 0; left--)
        g_string_append_c(text, plain[g_rand_int_range(random, 0, sizeof plain - 1)]);
    if (g_rand_int_range(random, 0, 12) == 0)
        g_string_insert(text, g_rand_int_range(random, 0, (int)text->len + 1),
                        rare[g_rand_int_range(random, 0, G_N_ELEMENTS(rare))]);
    return g_string_free(text, false);
}

static cJSON *random_value(GRand *random, int depth);

static cJSON *fill(GRand *random, cJSON *parent, int depth)
{
    for (int left = g_rand_int_range(random, 0, 6); left > 0; left--) {
        g_autofree char *key = random_text(random);
        if (cJSON_IsObject(parent))
            cJSON_AddItemToObject(parent, key, random_value(random, depth - 1));
        else
            cJSON_AddItemToArray(parent, random_value(random, depth - 1));
    }
    return parent;
}

static cJSON *random_value(GRand *random, int depth)
{
    g_autofree char *text = random_text(random);
    switch (g_rand_int_range(random, 0, depth > 0 ? 8 : 6)) {
    case 0:
        return cJSON_CreateNumber(g_rand_int(random) / 4.0);
    case 1:
        return g_rand_boolean(random) ? cJSON_CreateTrue() : cJSON_CreateNull();
    case 6:
        return fill(random, cJSON_CreateArray(), depth);
    case 7:
        return fill(random, cJSON_CreateObject(), depth);
    default:
        return cJSON_CreateString(text);
    }
}

static void test_random_documents_are_written_and_read_as_by_cjson(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned shortened = 0;
    for (int i = 0; i < DOCUMENTS; i++) {
        cJSON *document = fill(random, cJSON_CreateObject(), DEPTH);
        g_autofree char *expected = cJSON_PrintUnformatted(document);
        g_autoptr(GString) written = g_string_new(NULL);
        json_write(written, document);
        assert_string_equal(written->str, expected);

        struct arena arena = {0};
        g_autofree char *body = cJSON_PrintBuffered(document, 1, i % 2);
        shortened += long_strings_take(&arena, body, strlen(body)).rest != NULL;
        g_autofree char *read = cJSON_PrintUnformatted(json_input_parse(&arena, body, strlen(body), NULL));
        assert_string_equal(read, expected);
        arena_clear(&arena);
        cJSON_Delete(document);
    }
    assert_in_range(shortened, DOCUMENTS / 4, DOCUMENTS);
}

static void test_an_error_after_a_long_string_is_placed_in_the_whole_body(G_GNUC_UNUSED void **state)
{
    struct arena arena = {0};
    char *body = arena_printf(&arena, "{\"a\":\"%1000s\",\"b\":?}", "");
    g_autoptr(GError) error = NULL;
    assert_null(json_input_parse(&arena, body, strlen(body), &error));
    assert_true(g_str_has_suffix(error->message, "near byte 1012."));
    arena_clear(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_documents_are_written_and_read_as_by_cjson),
        cmocka_unit_test(test_an_error_after_a_long_string_is_placed_in_the_whole_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
