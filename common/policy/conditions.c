#include "common/policy/conditions.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/arena.h"

static const char RESOURCE_TAG[] = "aws:ResourceTag/";

static const char *tag_of(const Pb__Queue *queue, const char *key)
{
    for (size_t i = 0; i < queue->n_tags; i++)
        if (strcmp(queue->tags[i]->key, key) == 0)
            return queue->tags[i]->value;
    return NULL;
}

/* Sets *value, to NULL for a key that the call is known to lack. False if the key is not understood. */
static bool look_up(const char *key, const struct policy_request *request, const Pb__Queue *queue,
                    struct arena *arena, const char **value)
{
    if (g_ascii_strncasecmp(key, RESOURCE_TAG, strlen(RESOURCE_TAG)) == 0) {
        *value = tag_of(queue, key + strlen(RESOURCE_TAG));
        return true;
    }
    const char *now = arena_printf(arena, "%" PRIu64, request->wall_ms / 1000);
    const char *name = queue->settings->name;
    const struct {
        const char *key;
        const char *value;
        bool known;
    } facts[] = {
        {"aws:SecureTransport", request->secure_transport ? "true" : "false", true},
        {"aws:SourceIp", request->source_ip, request->source_ip != NULL},
        {"aws:PrincipalAccount", request->account, true},
        {"aws:PrincipalArn", request->principal_arn, true},
        {"aws:CurrentTime", now, true},
        {"aws:EpochTime", now, true},
        {"aws:RequestedRegion", request->region, true},
        {"aws:ResourceAccount", arena_printf(arena, "%.*s", (int)strcspn(name, "/"), name), true},
        /* No call comes from an AWS service. */
        {"aws:PrincipalIsAWSService", "false", true},
        {"aws:ViaAWSService", "false", true},
        {"aws:SourceArn", NULL, true},
        {"aws:SourceAccount", NULL, true},
        {"aws:SourceOwner", NULL, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (g_ascii_strcasecmp(key, facts[i].key) == 0) {
            *value = facts[i].value;
            return facts[i].known;
        }
    }
    return false;
}

/* An operator without its qualifiers. Every key has at most one value, so they only say what its
 * absence means. */
struct test {
    const struct comparison *comparison;
    bool holds_if_absent;
};

static struct test parse_test(const char *text)
{
    const bool for_all = g_str_has_prefix(text, "ForAllValues:");
    const bool for_any = g_str_has_prefix(text, "ForAnyValue:");
    const bool if_exists = g_str_has_suffix(text, "IfExists");
    const char *name = for_all || for_any ? strchr(text, ':') + 1 : text;
    const struct comparison *comparison =
        comparison_named(name, strlen(name) - (if_exists ? strlen("IfExists") : 0));
    return (struct test){
        .comparison = comparison,
        .holds_if_absent = for_all || if_exists || (!for_any && comparison != NULL && comparison->negated),
    };
}

static enum truth compare(const struct comparison *comparison, const char *actual,
                          const Pb__PolicyCondition *condition)
{
    enum truth any = TRUTH_FALSE;
    for (size_t i = 0; i < condition->n_values; i++) {
        const char *wanted = condition->values[i];
        const bool has_variable = strstr(wanted, "${") != NULL;
        const enum truth truth =
            has_variable ? TRUTH_UNKNOWN : comparison->match(actual, wanted, comparison->orders);
        any = MAX(any, truth);
    }
    return comparison->negated && any != TRUTH_UNKNOWN ? truth_of(any == TRUTH_FALSE) : any;
}

enum truth condition_evaluate(const Pb__PolicyCondition *condition, const struct policy_request *request,
                              const Pb__Queue *queue)
{
    const struct test test = parse_test(condition->test);
    struct arena arena = {0};
    const char *actual = NULL;
    enum truth truth;
    if (test.comparison == NULL || !look_up(condition->key, request, queue, &arena, &actual))
        truth = TRUTH_UNKNOWN;
    else if (strcmp(test.comparison->name, "Null") == 0)
        truth = compare(test.comparison, actual == NULL ? "true" : "false", condition);
    else if (actual == NULL)
        truth = truth_of(test.holds_if_absent);
    else
        truth = compare(test.comparison, actual, condition);
    arena_clear(&arena);
    return truth;
}
