#include "common/policy/decide.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *name;
    enum grant grant;
} actions[] = {
    {"SendMessage", GRANT_POSSIBLE},
    {"ReceiveMessage", GRANT_POSSIBLE},
    {"DeleteMessage", GRANT_POSSIBLE},
    {"ChangeMessageVisibility", GRANT_POSSIBLE},
    {"GetQueueAttributes", GRANT_POSSIBLE},
    {"GetQueueUrl", GRANT_POSSIBLE},
    {"ListDeadLetterSourceQueues", GRANT_POSSIBLE},
    {"PurgeQueue", GRANT_POSSIBLE},
    {"AddPermission", GRANT_OWNER_ONLY},
    {"RemovePermission", GRANT_OWNER_ONLY},
    {"CreateQueue", GRANT_OWNER_ONLY},
    {"DeleteQueue", GRANT_OWNER_ONLY},
    {"ListQueues", GRANT_OWNER_ONLY},
    {"SetQueueAttributes", GRANT_OWNER_ONLY},
    {"TagQueue", GRANT_OWNER_ONLY},
    {"UntagQueue", GRANT_OWNER_ONLY},
    {"ListQueueTags", GRANT_OWNER_ONLY},
    {"StartMessageMoveTask", GRANT_OWNER_ONLY},
    {"ListMessageMoveTasks", GRANT_OWNER_ONLY},
    {"CancelMessageMoveTask", GRANT_OWNER_ONLY},
};

static int single_form_length(const char *action)
{
    return (int)(strlen(action) - (g_str_has_suffix(action, "Batch") ? strlen("Batch") : 0));
}

enum grant policy_grant(const char *action)
{
    const size_t length = (size_t)single_form_length(action);
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_ascii_strncasecmp(actions[i].name, action, length) == 0 && actions[i].name[length] == '\0')
            return actions[i].grant;
    }
    return GRANT_NO_SUCH_ACTION;
}

static bool covers_principal(const Pb__PolicyPatterns *principals, const struct policy_request *request)
{
    for (size_t i = 0; i < principals->n_patterns; i++) {
        const char *principal = principals->patterns[i];
        if (strcmp(principal, "*") == 0 || strcmp(principal, request->account) == 0 ||
            strcmp(principal, request->principal_arn) == 0)
            return !principals->negated;
    }
    return principals->negated;
}

static bool covers_action(const Pb__PolicyPatterns *patterns, const char *action)
{
    for (size_t i = 0; i < patterns->n_patterns; i++) {
        if (g_pattern_match_simple(patterns->patterns[i], action))
            return !patterns->negated;
    }
    return patterns->negated;
}

static bool conditions_hold(const Pb__PolicyStatement *statement, const struct policy_request *request,
                            const Pb__Queue *queue)
{
    for (size_t i = 0; i < statement->n_conditions; i++) {
        const enum truth truth = condition_evaluate(statement->conditions[i], request, queue);
        if (truth == TRUTH_FALSE || (truth == TRUTH_UNKNOWN && !statement->deny))
            return false;
    }
    return true;
}

enum decision policy_decide(const Pb__Queue *queue, const struct policy_request *request)
{
    g_autofree char *written =
        g_strdup_printf("sqs:%.*s", single_form_length(request->action), request->action);
    g_autofree char *action = g_ascii_strdown(written, -1);
    enum decision decision = DECISION_NONE;
    for (size_t i = 0; i < queue->n_statements && decision != DECISION_DENY; i++) {
        const Pb__PolicyStatement *statement = queue->statements[i];
        if (covers_principal(statement->principals, request) && covers_action(statement->actions, action) &&
            conditions_hold(statement, request, queue))
            decision = statement->deny ? DECISION_DENY : DECISION_ALLOW;
    }
    return decision;
}

bool policy_is_owner(const Pb__Queue *queue, const char *account)
{
    const char *name = queue->settings->name;
    return g_str_has_prefix(name, account) && name[strlen(account)] == '/';
}

bool policy_allows(const Pb__Queue *queue, const struct policy_request *request)
{
    const enum decision decision = policy_decide(queue, request);
    if (policy_is_owner(queue, request->account))
        return decision != DECISION_DENY;
    return decision == DECISION_ALLOW && policy_grant(request->action) == GRANT_POSSIBLE;
}
