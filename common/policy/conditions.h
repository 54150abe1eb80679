/* conditions.h: evaluates one condition of a queue policy. */
#pragma once

#include "common/policy/comparisons.h"
#include "proto/catalog.pb-c.h"

/* What a policy can know of a call. */
struct policy_request {
    const char *action;
    const char *account;
    const char *principal_arn;
    const char *source_ip; /* NULL if unknown. */
    bool secure_transport;
    uint64_t wall_ms;
    const char *region;
};

enum truth condition_evaluate(const Pb__PolicyCondition *condition, const struct policy_request *request,
                              const Pb__Queue *queue);
