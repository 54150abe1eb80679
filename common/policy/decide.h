/* decide.h: what a queue's policy says of one call. */
#pragma once

#include "common/policy/conditions.h"

enum decision {
    DECISION_NONE,
    DECISION_ALLOW,
    DECISION_DENY, /* Beats any Allow. */
};

/* A condition that cannot be evaluated keeps an Allow from applying, and lets a Deny apply. */
enum decision policy_decide(const Pb__Queue *queue, const struct policy_request *request);

bool policy_is_owner(const Pb__Queue *queue, const char *account);
/* The owning account may do anything that the policy does not deny. Another account needs the policy to
 * allow it, and never gets an owner-only action. */
bool policy_allows(const Pb__Queue *queue, const struct policy_request *request);

enum grant {
    GRANT_NO_SUCH_ACTION,
    GRANT_OWNER_ONLY,
    GRANT_POSSIBLE,
};

/* Whether another account can be given this action. Batch forms go with their single form. */
enum grant policy_grant(const char *action);
