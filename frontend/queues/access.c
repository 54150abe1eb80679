#include "frontend/queues/access.h"

#include <string.h>

#include "common/base/record.h"
#include "common/policy/decide.h"
#include "frontend/api/names.h"
#include "frontend/api/tree.h"

bool access_is_owner(const struct call *call, const Pb__Queue *queue)
{
    return policy_is_owner(queue, call->caller->account);
}

/* Whether the call touches the policy and nothing else. */
static bool is_policy_upkeep(const char *action, const cJSON *input)
{
    const cJSON *attributes = tree_get(input, "Attributes");
    const cJSON *names = tree_get(input, "AttributeNames");
    if (strcmp(action, "SetQueueAttributes") == 0)
        return cJSON_GetArraySize(attributes) == 1 && tree_get(attributes, "Policy") != NULL;
    if (strcmp(action, "GetQueueAttributes") == 0)
        return cJSON_GetArraySize(names) == 1 && strcmp(names->child->valuestring, "Policy") == 0;
    return strcmp(action, "AddPermission") == 0 || strcmp(action, "RemovePermission") == 0;
}

static const char *caller_arn(struct call *call)
{
    return user_arn_make(&call->arena, call->caller->account, call->caller->key);
}

bool access_allows(struct call *call, const char *action, const Pb__Queue *queue)
{
    const bool owner = access_is_owner(call, queue);
    if (queue->n_statements == 0)
        return owner;
    const struct policy_request request = {
        .action = action,
        .account = call->caller->account,
        .principal_arn = caller_arn(call),
        .source_ip = call->source_ip,
        .secure_transport = call->secure_transport,
        .wall_ms = call->env->wall_ms,
        .region = call->config->region,
    };
    return policy_allows(queue, &request) || (owner && is_policy_upkeep(action, call->input));
}

bool access_require(struct call *call, const char *action, const Pb__Queue *queue)
{
    if (access_allows(call, action, queue))
        return true;
    call_fail(call, API_ACCESS_DENIED, "User: %s is not authorized to perform: sqs:%s on resource: %s",
              caller_arn(call), action,
              queue_arn_make(&call->arena, call->config->region, queue->settings->name));
    return false;
}

Pb__Caller *access_caller(struct call *call)
{
    Pb__Caller *caller = record_new(&call->arena, &pb__caller__descriptor);
    caller->account = (char *)call->caller->account;
    caller->principal_arn = (char *)caller_arn(call);
    caller->source_ip = (char *)call->source_ip;
    caller->secure_transport = call->secure_transport;
    caller->region = call->config->region;
    return caller;
}
