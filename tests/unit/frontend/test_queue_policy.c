/* Queue policies: what is accepted, and what each statement and condition decides. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/policy/decide.h"
#include "frontend/queues/policy/compile.h"
#include "frontend/queues/rules/attributes.h"
#include "frontend/queues/rules/tags.h"

static const struct policy_request usual = {
    .action = "SendMessageBatch",
    .account = "111111111111",
    .principal_arn = "arn:aws:iam::111111111111:user/ann",
    .source_ip = "10.1.2.3",
    .wall_ms = 1767225600000, /* 2026-01-01T00:00:00Z */
    .region = "us-east-1",
};

/* The tests write JSON with single quotes. */
static char *json(struct arena *arena, const char *text)
{
    return g_strdelimit(arena_strdup(arena, text), "'", '"');
}

static Pb__Queue *make_queue(struct arena *arena)
{
    const struct config config = config_defaults();
    Pb__Queue *queue = queue_from_attributes("000000000000/orders", NULL, &config, arena, NULL);
    cJSON *tags = tree_add(arena, NULL, NULL, cJSON_Object);
    tree_add_text(arena, tags, "team", "Blue");
    assert_true(tags_add(queue, tags, arena, NULL));
    return queue;
}

static enum decision decide(const struct policy_request *request, const char *statements)
{
    struct arena arena = {0};
    Pb__Queue *queue = make_queue(&arena);
    const char *text = json(&arena, arena_printf(&arena, "{'Statement':[%s]}", statements));
    if (!policy_set_text(queue, text, &arena, NULL))
        fail_msg("refused: %s", text);
    const enum decision decision = policy_decide(queue, request);
    arena_clear(&arena);
    return decision;
}

/* A true statement applies whatever its effect, a false one never, and an unknown one only as a Deny. */
static void assert_truth(const struct policy_request *request, const char *members, enum truth truth)
{
    g_autofree char *allow = g_strdup_printf("{'Effect':'Allow',%s}", members);
    g_autofree char *deny = g_strdup_printf("{'Effect':'Deny',%s}", members);
    if (decide(request, allow) != (truth == TRUTH_TRUE ? DECISION_ALLOW : DECISION_NONE) ||
        decide(request, deny) != (truth == TRUTH_FALSE ? DECISION_NONE : DECISION_DENY))
        fail_msg("expected truth %d of %s", truth, members);
}

struct row {
    const char *text;
    enum truth truth;
};

static void assert_rows(const struct policy_request *request, const char *before, const struct row *rows,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *members = g_strconcat(before, rows[i].text, NULL);
        assert_truth(request, members, rows[i].truth);
    }
}

static void test_principals(G_GNUC_UNUSED void **state)
{
    static const struct row rows[] = {
        {"'Principal':'*'", TRUTH_TRUE},
        {"'Principal':{'AWS':'111111111111'}", TRUTH_TRUE},
        {"'Principal':{'AWS':['222222222222','arn:aws:iam::111111111111:root']}", TRUTH_TRUE},
        {"'Principal':{'AWS':'arn:aws:iam::111111111111:user/ann'}", TRUTH_TRUE},
        {"'Principal':{'AWS':'arn:aws:iam::111111111111:user/bob'}", TRUTH_FALSE},
        {"'Principal':{'AWS':'1111*'}", TRUTH_FALSE},
        {"'Principal':{'Service':'*'}", TRUTH_FALSE},
        {"'Sid':'no principal'", TRUTH_FALSE},
        {"'NotPrincipal':{'AWS':'111111111111'}", TRUTH_FALSE},
        {"'NotPrincipal':{'AWS':'222222222222'}", TRUTH_TRUE},
    };
    assert_rows(&usual, "'Action':'*','Resource':'*',", rows, G_N_ELEMENTS(rows));
}

static void test_actions(G_GNUC_UNUSED void **state)
{
    static const struct row rows[] = {
        {"'Action':'SQS:sendmessage'", TRUTH_TRUE},     {"'Action':['sqs:Purge*','sqs:Se?d*']", TRUTH_TRUE},
        {"'Action':'sqs:Send'", TRUTH_FALSE},           {"'Action':'sns:*'", TRUTH_FALSE},
        {"'NotAction':'sqs:SendMessage'", TRUTH_FALSE}, {"'NotAction':'sqs:Receive*'", TRUTH_TRUE},
    };
    assert_rows(&usual, "'Principal':'*','Resource':'*',", rows, G_N_ELEMENTS(rows));
}

static void test_resources(G_GNUC_UNUSED void **state)
{
    static const struct row rows[] = {
        {"'Resource':'arn:aws:sqs:eu-west-1:000000000000:orders'", TRUTH_TRUE},
        {"'Resource':'arn:aws:sqs:*:*:ord*'", TRUTH_TRUE},
        {"'Resource':'arn:aws:sqs:*'", TRUTH_TRUE},
        {"'Resource':'/000000000000/orders'", TRUTH_TRUE},
        {"'Resource':'arn:aws:sqs:us-east-1:000000000000:Orders'", TRUTH_FALSE},
        {"'Resource':'arn:aws:sqs:us-east-1:111111111111:orders'", TRUTH_FALSE},
        {"'Resource':'arn:aws:sns:*'", TRUTH_FALSE},
        {"'Resource':'arn:aws:sqs'", TRUTH_FALSE},
        {"'Resource':''", TRUTH_FALSE},
        {"'Resource':'arn:aws:sqs:*:*:${aws:username}'", TRUTH_UNKNOWN},
        {"'NotResource':'arn:aws:sqs:*:*:${aws:username}'", TRUTH_UNKNOWN},
        {"'NotResource':'arn:aws:sqs:*:*:orders'", TRUTH_FALSE},
        {"'NotResource':'arn:aws:sqs:*:*:other'", TRUTH_TRUE},
    };
    assert_rows(&usual, "'Principal':'*','Action':'*',", rows, G_N_ELEMENTS(rows));
}

#define ANY_CALL_IF "'Principal':'*','Action':'*','Resource':'*','Condition':"

static void test_conditions(G_GNUC_UNUSED void **state)
{
    static const struct row rows[] = {
        {"{}", TRUTH_TRUE},
        {"{'StringEquals':{'AWS:principalaccount':['1','111111111111']}}", TRUTH_TRUE},
        {"{'StringNotEquals':{'aws:PrincipalAccount':['1','111111111111']}}", TRUTH_FALSE},
        {"{'StringEquals':{'aws:ResourceTag/team':'blue'}}", TRUTH_FALSE},
        {"{'StringEqualsIgnoreCase':{'aws:ResourceTag/team':'blue'}}", TRUTH_TRUE},
        {"{'StringEquals':{'aws:PrincipalAccount':'111111111111','aws:RequestedRegion':'x'}}", TRUTH_FALSE},
        {"{'ArnLike':{'aws:PrincipalArn':'arn:aws:iam::*:user/a*'}}", TRUTH_TRUE},
        {"{'Bool':{'aws:SecureTransport':false}}", TRUTH_TRUE},
        {"{'Bool':{'aws:SecureTransport':'True'}}", TRUTH_FALSE},
        {"{'IpAddress':{'aws:SourceIp':'10.1.2.2/31'}}", TRUTH_TRUE},
        {"{'IpAddress':{'aws:SourceIp':['10.1.2.2','10.1.2.0/31','::/0']}}", TRUTH_FALSE},
        {"{'NotIpAddress':{'aws:SourceIp':'0.0.0.0/0'}}", TRUTH_FALSE},
        {"{'NumericLessThan':{'aws:EpochTime':1767225600}}", TRUTH_FALSE},
        {"{'NumericLessThanEquals':{'aws:EpochTime':1767225600}}", TRUTH_TRUE},
        {"{'DateEquals':{'aws:CurrentTime':'2026-01-01'}}", TRUTH_TRUE},
        {"{'DateGreaterThan':{'aws:CurrentTime':'2026-01-01T00:30:00+01:00'}}", TRUTH_TRUE},

        /* A key that the call is known to lack. */
        {"{'ArnEquals':{'aws:SourceArn':'*'}}", TRUTH_FALSE},
        {"{'ArnNotEquals':{'aws:SourceArn':'*'}}", TRUTH_TRUE},
        {"{'ArnEqualsIfExists':{'aws:SourceArn':'x'}}", TRUTH_TRUE},
        {"{'ForAllValues:StringEquals':{'aws:SourceAccount':'x'}}", TRUTH_TRUE},
        {"{'ForAnyValue:StringNotEquals':{'aws:SourceAccount':'x'}}", TRUTH_FALSE},
        {"{'Null':{'aws:SourceArn':'true','aws:SourceIp':'false'}}", TRUTH_TRUE},

        {"{'StringNotEquals':{'aws:SourceVpce':'x'}}", TRUTH_UNKNOWN},
        {"{'StringEqualsIfExists':{'aws:PrincipalOrgID':'x'}}", TRUTH_UNKNOWN},
        {"{'Null':{'aws:MultiFactorAuthAge':'true'}}", TRUTH_UNKNOWN},
        {"{'IfExists':{'aws:SourceArn':'x'}}", TRUTH_UNKNOWN},
        {"{'StringEqual':{'aws:PrincipalAccount':'111111111111'}}", TRUTH_UNKNOWN},
        {"{'StringNotEquals':{'aws:PrincipalAccount':'${aws:ResourceAccount}'}}", TRUTH_UNKNOWN},
        {"{'NotIpAddress':{'aws:SourceIp':'10.0.0.0/33'}}", TRUTH_UNKNOWN},
        {"{'NotIpAddress':{'aws:SourceIp':'beef'}}", TRUTH_UNKNOWN},
        {"{'DateNotEquals':{'aws:CurrentTime':'soon'}}", TRUTH_UNKNOWN},
        {"{'NumericNotEquals':{'aws:EpochTime':'nan'}}", TRUTH_UNKNOWN},
        {"{'Bool':{'aws:SecureTransport':'no'}}", TRUTH_UNKNOWN},
        {"{'Odd':{'a':'b'},'Bool':{'aws:SecureTransport':'true'}}", TRUTH_FALSE},
    };
    assert_rows(&usual, ANY_CALL_IF, rows, G_N_ELEMENTS(rows));
}

static void test_source_addresses(G_GNUC_UNUSED void **state)
{
    struct policy_request request = usual;
    request.source_ip = "2001:db8::1";
    assert_truth(&request, ANY_CALL_IF "{'IpAddress':{'aws:SourceIp':'2001:db8::/32'}}", TRUTH_TRUE);
    assert_truth(&request, ANY_CALL_IF "{'IpAddress':{'aws:SourceIp':'0.0.0.0/0'}}", TRUTH_FALSE);
    request.source_ip = "::ffff:10.1.2.3";
    assert_truth(&request, ANY_CALL_IF "{'IpAddress':{'aws:SourceIp':'10.0.0.0/8'}}", TRUTH_TRUE);
    request.source_ip = NULL;
    assert_truth(&request, ANY_CALL_IF "{'NotIpAddress':{'aws:SourceIp':'10.0.0.0/8'}}", TRUTH_UNKNOWN);
}

#define ALLOW "{'Effect':'Allow','Principal':'*','Action':'*','Resource':'*'}"
#define DENY "{'Effect':'Deny','Principal':'*','Action':'*','Resource':'*'}"

static void test_a_deny_wins_in_any_order(G_GNUC_UNUSED void **state)
{
    assert_int_equal(decide(&usual, ALLOW "," DENY), DECISION_DENY);
    assert_int_equal(decide(&usual, DENY "," ALLOW), DECISION_DENY);
}

static void test_a_statement_that_could_be_misread_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const extras[] = {
        "'Conditions':{}",
        "'Effect':'Deny'",
        "'NotAction':'x'",
        "'NotResource':'x'",
        "'Principal':['*']",
        "'Principal':{'aws':'*'}",
        "'NotPrincipal':{'AWS':[]}",
        "'Condition':[]",
        "'Condition':{'Bool':'true'}",
        "'Condition':{'StringNotEquals':{'aws:PrincipalAccount':[]}}",
        "'Condition':{'Bool':{'aws:SecureTransport':null}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        struct arena arena = {0};
        g_autoptr(GError) error = NULL;
        const char *text = arena_printf(
            &arena, "{'Statement':{'Effect':'Allow','Action':'*','Resource':'*',%s}}", extras[i]);
        if (policy_set_text(make_queue(&arena), json(&arena, text), &arena, &error))
            fail_msg("accepted: %s", text);
        assert_int_equal(error->code, API_INVALID_ATTRIBUTE_VALUE);
        arena_clear(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_principals),
        cmocka_unit_test(test_actions),
        cmocka_unit_test(test_resources),
        cmocka_unit_test(test_conditions),
        cmocka_unit_test(test_source_addresses),
        cmocka_unit_test(test_a_deny_wins_in_any_order),
        cmocka_unit_test(test_a_statement_that_could_be_misread_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
