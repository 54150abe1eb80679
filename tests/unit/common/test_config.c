#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/config/settings.h"

#define KEY "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
#define NODE(name, zone, port) \
    "- {name: " name ", zone: " zone ", address: 'h:" port "', http_address: 'h:9'}\n"
#define SET(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char sample[] =
    "# A comment\n"
    "fifo_tps: 0\n"
    "cooldowns: false\n"
    "throttle_error: RequestThrottled\n"
    "public_url: https://sqs.example.test/base/\n"
    "nodes:\n" NODE("a1", "a", "1") NODE("b1", "b", "2") NODE(
        "c1", "c",
        "3") "credentials:\n"
             "  - {key: app, secret: 'null', account: 012345678901}\n"
             "  - {key: root, secret: \"caf\xc3\xa9: #1\", admin: true}\n"
             "keys: [{id: 7, secret: '" KEY "'}]\n"
             "queues:\n"
             "  - name: jobs.fifo\n"
             "    attributes:\n"
             "      FifoQueue: True\n"
             "      DelaySeconds: 5\n"
             "      RedrivePolicy: {deadLetterTargetArn: 'arn:x', maxReceiveCount: 3, list: [a, {b: c}]}\n"
             "    tags: {team: True, 'tercet:partitions': 1, empty: }\n";

/* Errors call the file "F". */
static struct config *load_bytes(const char *bytes, size_t size, const char *const *overrides, char **message)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GError) error = NULL;
    struct config *config = config_load(path, overrides, &error);
    unlink(path);
    assert_true((config == NULL) != (error == NULL));
    if (error != NULL && message == NULL)
        fail_msg("%s", error->message);
    if (error != NULL && message != NULL) {
        GString *text = g_string_new(error->message);
        g_string_replace(text, path, "F", 0);
        *message = g_string_free(text, false);
    }
    return config;
}

static struct config *load(const char *text, const char *const *overrides)
{
    return load_bytes(text, strlen(text), overrides, NULL);
}

static char *refusal(const char *text, const char *const *overrides)
{
    char *message = NULL;
    assert_null(load_bytes(text, strlen(text), overrides, &message));
    return message;
}

/* Takes the config, and gives all that it says as text. */
static char *written(struct config *config)
{
    char *text = schema_write(&config_schema, config);
    config_free(config);
    return text;
}

static void check_sample(struct config *config)
{
    assert_int_equal(config->fifo_tps, 0);
    assert_int_equal(config->fifo_window, 20000);
    assert_false(config->cooldowns);
    assert_int_equal(config->throttle_error, THROTTLE_ERROR_REQUEST_THROTTLED);
    assert_string_equal(config->public_url, "https://sqs.example.test/base");
    assert_int_equal(config->nodes_count, 3);
    assert_string_equal(config->nodes[2].address, "h:3");
    assert_string_equal(config->credentials[0].secret, "null");
    assert_string_equal(config->credentials[0].account, "012345678901");
    assert_false(config->credentials[0].admin);
    assert_string_equal(config->credentials[1].secret, "caf\xc3\xa9: #1");
    assert_string_equal(config->credentials[1].account, "000000000000");
    assert_true(config->credentials[1].admin);
    assert_int_equal(config->keys[0].id, 7);
    const struct declared_queue *queue = &config->queues[0];
    assert_null(queue->account);
    assert_int_equal(queue->attributes_count, 3);
    assert_string_equal(queue->attributes[0].value, "true");
    assert_string_equal(queue->attributes[1].value, "5");
    assert_string_equal(
        queue->attributes[2].value,
        "{\"deadLetterTargetArn\":\"arn:x\",\"maxReceiveCount\":\"3\",\"list\":[\"a\",{\"b\":\"c\"}]}");
    assert_string_equal(queue->tags[0].value, "True");
    assert_string_equal(queue->tags[1].name, "tercet:partitions");
    assert_string_equal(queue->tags[2].value, "");
    config_free(config);
}

static void test_a_file_gives_its_values_and_survives_being_written(G_GNUC_UNUSED void **state)
{
    check_sample(load(sample, NULL));
    g_autofree char *text = written(load(sample, NULL));
    check_sample(load(text, NULL));
}

static void test_an_empty_file_gives_the_defaults(G_GNUC_UNUSED void **state)
{
    const struct config defaults = config_defaults();
    assert_string_equal(defaults.region, "us-east-1");
    assert_int_equal(defaults.fifo_tps, 300);
    assert_int_equal(defaults.shards, 48);
    assert_int_equal(defaults.log_level, LOG_LEVEL_INFO);
    assert_true(defaults.cooldowns);
    assert_false(defaults.insecure_any_credentials);
    for (const char *const *text = SET("", "# nothing\n", "---\n", "queues:\npublic_url: ~\n"); *text != NULL;
         text++) {
        g_autofree char *changes = written(load(*text, NULL));
        assert_string_equal(changes, "{}\n");
    }
}

static void test_files_as_people_save_them_act_as_the_clean_one(G_GNUC_UNUSED void **state)
{
    static const char *const changes[][2] = {
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", "  \n\n"},
        {"# A", "\xef\xbb\xbf# A"},
        {"# A comment", "---"},
        {"empty: }\n", "empty: }\n---\n"},
        {"false", "FALSE"},
        {"false", "No"},
        {"admin: true", "Admin: On"},
        {"RequestThrottled", "requestthrottled"},
        {"fifo_tps: 0", "FIFO_TPS:   '0' # none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) text = g_string_new(sample);
        assert_true(g_string_replace(text, changes[i][0], changes[i][1], 0) > 0);
        check_sample(load(text->str, NULL));
    }
    gsize size = 0;
    g_autofree char *utf16 = g_convert(sample, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    check_sample(load_bytes(utf16, size, NULL, NULL));
}

static void test_every_number_has_both_its_limits(G_GNUC_UNUSED void **state)
{
    for (const struct field *field = config_schema.fields; field < config_schema.fields + config_schema.count;
         field++) {
        const int64_t values[] = {(int64_t)field->min - 1, field->min, field->initial, field->max,
                                  (int64_t)field->max + 1};
        for (size_t i = 0; field->type == FIELD_NUMBER && i < G_N_ELEMENTS(values); i++) {
            g_autofree char *override = g_strdup_printf("%s=%" G_GINT64_FORMAT, field->name, values[i]);
            struct config *config = config_load(NULL, SET(override), NULL);
            assert_int_equal(config != NULL, i >= 1 && i <= 3);
            if (config != NULL)
                assert_int_equal(G_STRUCT_MEMBER(uint32_t, config, field->offset), values[i]);
            config_free(config);
        }
    }
}

static void test_a_bad_file_gets_one_line_that_names_the_cause(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"shards: 4\n\nfifo_tsp: 1", "F:3: unknown setting \"fifo_tsp\"; did you mean \"fifo_tps\"?"},
        {"queues:\n- name: q\n  atributes: {}",
         "F:3: unknown setting \"atributes\"; did you mean \"attributes\"?"},
        {"min_copies: 1", "F:1: min_copies must be a whole number from 2 to 3, not \"1\""},
        {"min_copies:", "F:1: min_copies must be a whole number from 2 to 3, not \"\""},
        {"min_copies: \"2\\n3\"", "F:1: min_copies must be a whole number from 2 to 3, not \"2 3\""},
        {"cooldowns: nope", "F:1: cooldowns must be true or false, not \"nope\""},
        {"stale_receipts: honor", "F:1: stale_receipts must be ignore or honour, not \"honor\""},
        {"public_url: sqs.test",
         "F:1: public_url must be an http:// or https:// URL with no query, not \"sqs.test\""},
        {"shards: [1]", "F:1: shards must be a single value, not a list or a map"},
        {"shards: 4\nshards: 5", "F:2: shards is given twice"},
        {"shards: 4\n---\nfaults: true", "F:3: a second YAML document; remove the \"---\" above it"},
        {"queues:\n\t- name: q", "F:2: not valid YAML: indent with spaces, not tabs"},
        {"```yaml\nshards: 4\n```", "F:1: not valid YAML: remove the backticks, or quote the value"},
        {"shards: 4\n# caf\xe9 au lait\n", "F:2: invalid trailing UTF-8 octet; save the file as UTF-8 text"},
        {"region: \"a\\0b\"", "F:1: region holds a NUL character"},
        {"shards:\u00a04\nfaults: true", "F:1: a no-break space; type an ordinary one, or quote the value"},
        {"\nqueues: [{name:\u00a0q}]", "F:2: a no-break space; type an ordinary one, or quote the value"},
        {"shards=4", "F:1: expected \"key: value\", such as \"region: ...\""},
        {"queues: {name: q}", "F:1: queues must be a list, such as [{name: ...}]"},
        {"queues: [{name: q, tags: [a]}]", "F:1: tags must be a map of \"name: value\""},
        {"queues: [{name: q, tags: {a: 1, a: 2}}]", "F:1: a is given twice"},
        {"queues: [{name: q}, {name: q, account: 000000000000}]", "queues: q is declared twice"},
        {"queues: [{name: q, attributes: &loop {Policy: *loop}}]", "F:1: nested more than 16 deep"},
        {"queues: [[[[[[[[[[[[[[[[[[[[[[[[", "F:1: nested more than 16 deep"},
        {"nodes:\n" NODE("a1", "a", "1") NODE("b1", "b", "2"),
         "nodes: they must lie in exactly three zones, not 2"},
        {"nodes:\n" NODE("a1", "a", "1") NODE("a1", "b", "2"), "nodes: two are named a1"},
        {"nodes:\n" NODE("a1", "a", "1") NODE("b1", "b", "1"), "nodes: two have the address h:1"},
        {"nodes:\n" NODE("a1", "a", "65536"), "F:2: address must be host:port, not \"h:65536\""},
        {"credentials: [{key: k}]", "F:1: secret is missing"},
        {"credentials: [{key: k, secret: }]", "F:1: secret is empty"},
        {"credentials: [{key: k, secret: s, account: 12345}]", "F:1: account must be 12 digits"},
        {"credentials: [{key: k, secret: s}, {key: k, secret: t}]",
         "credentials: entry 2 has the same key as an earlier one"},
        {"keys: [{id: 1, secret: '" KEY "'}, {id: 1, secret: '" KEY "'}]", "keys: two have the id 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = refusal(cases[i][0], NULL);
        assert_string_equal(message, cases[i][1]);
    }
}

static void test_no_message_holds_a_secret(G_GNUC_UNUSED void **state)
{
    static const char *const files[] = {
        "keys: [{id: 1, secret: hunter2}]",
        "credentials: [{key: k, secret: abc,hunter2}]",
        "credentials: [{key: k, secret:hunter2}]",
        "credentials: [{key: hunter2/, secret: k}]",
        "credentials: [{key: k, secret: \"hunter2}]",
        "credentials: [{key: k, secret: *hunter2}]",
        "credentials: k:hunter2",
        "secret: hunter2",
        "hunter2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *from_file = refusal(files[i], NULL);
        assert_null(strstr(from_file, "hunter2"));
    }
    for (const char *const *set = SET("secret=hunter2", "keys=hunter2", "credentials: [{secret: hunter2}]");
         *set != NULL; set++) {
        g_autofree char *from_option = refusal("", SET(*set));
        assert_null(strstr(from_option, "hunter2"));
    }
}

static void test_set_overrides_variables_which_override_the_file(G_GNUC_UNUSED void **state)
{
    g_setenv("TERCET_FIFO_TPS", "2", true);
    g_setenv("TERCET_SHARDS", "20", true);
    g_setenv("TERCET_FIFO_WINDOW", "", true);
    g_setenv("TERCET_CREDENTIALS", "[{key: k, secret: s}]", true);
    struct config *config = load("{fifo_tps: 1, shards: 10, fifo_window: 100, queues: [{name: q}]}",
                                 SET("fifo_tps=9", "fifo_tps=3", "queues="));
    assert_int_equal(config->fifo_tps, 3);
    assert_int_equal(config->shards, 20);
    assert_int_equal(config->fifo_window, 100);
    assert_string_equal(config->credentials[0].key, "k");
    assert_int_equal(config->queues_count, 0);
    config_free(config);
}

static void test_only_a_misspelt_variable_is_refused(G_GNUC_UNUSED void **state)
{
    for (const char *const *name = SET("TERCET_PORT", "TERCET_SERVICE_HOST", "TERCET_PORT_9324_TCP_ADDR",
                                       "TERCET_NODES_PORT", "TERCET_TESTS");
         *name != NULL; name++)
        g_setenv(*name, "tcp://10.0.0.1:9324", true);
    config_free(load("", NULL));
    g_setenv("TERCET_MIN_COPY", "3", true);
    g_autofree char *message = refusal("", NULL);
    assert_string_equal(message, "unknown variable TERCET_MIN_COPY; did you mean TERCET_MIN_COPIES?");
}

static void test_aliases_cannot_blow_a_file_up(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) text = g_string_new("queues:\n- name: q\n  attributes:\n    Policy:\n    - &n0 [x]\n");
    for (int i = 0; i < 12; i++)
        g_string_append_printf(text, "    - &n%d [*n%d, *n%d, *n%d, *n%d, *n%d, *n%d]\n", i + 1, i, i, i, i,
                               i, i);
    g_autofree char *message = refusal(text->str, NULL);
    assert_non_null(strstr(message, "aliases expand"));
}

static void test_a_mangled_file_is_refused_in_a_line_or_can_be_written_back(G_GNUC_UNUSED void **state)
{
    static const char letters[] = " \n\t:-,[]{}'\"#&*!|>~0a\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        g_autofree char *text = g_strdup(sample);
        for (int change = 0; change <= round % 3; change++)
            text[g_rand_int_range(random, 0, sizeof sample - 1)] =
                letters[g_rand_int_range(random, 0, sizeof letters - 1)];
        g_autofree char *message = NULL;
        struct config *config = load_bytes(text, strlen(text), NULL, &message);
        if (config == NULL) {
            assert_true(message != NULL && strchr(message, '\n') == NULL);
            continue;
        }
        g_autofree char *once = written(config);
        g_autofree char *twice = written(load(once, NULL));
        assert_string_equal(once, twice);
    }
}

static int clear_variables(G_GNUC_UNUSED void **state)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++)
        if (g_str_has_prefix(*name, "TERCET_"))
            g_unsetenv(*name);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_file_gives_its_values_and_survives_being_written),
        cmocka_unit_test(test_an_empty_file_gives_the_defaults),
        cmocka_unit_test(test_files_as_people_save_them_act_as_the_clean_one),
        cmocka_unit_test(test_every_number_has_both_its_limits),
        cmocka_unit_test(test_a_bad_file_gets_one_line_that_names_the_cause),
        cmocka_unit_test(test_no_message_holds_a_secret),
        cmocka_unit_test_teardown(test_set_overrides_variables_which_override_the_file, clear_variables),
        cmocka_unit_test_teardown(test_only_a_misspelt_variable_is_refused, clear_variables),
        cmocka_unit_test(test_aliases_cannot_blow_a_file_up),
        cmocka_unit_test(test_a_mangled_file_is_refused_in_a_line_or_can_be_written_back),
    };
    return cmocka_run_group_tests(tests, clear_variables, NULL);
}
