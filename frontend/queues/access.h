/* access.h: who may do what to a queue.
 *
 * It is as common/policy/decide.h says, but the owning account can always read and change the policy
 * itself. A batch counts as its single form. */
#pragma once

#include "frontend/api/call.h"

bool access_is_owner(const struct call *call, const Pb__Queue *queue);
bool access_allows(struct call *call, const char *action, const Pb__Queue *queue);
/* The same, but a refusal also ends the call with AccessDenied. */
bool access_require(struct call *call, const char *action, const Pb__Queue *queue);
/* For work that goes on in the name of the call. It lives as long as the call. */
Pb__Caller *access_caller(struct call *call);
