/* comparisons.h: the operators of policy conditions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum truth {
    TRUTH_FALSE,
    TRUTH_UNKNOWN, /* The operator, the key or a value means nothing here. */
    TRUTH_TRUE,
};

static inline enum truth truth_of(bool fact)
{
    return fact ? TRUTH_TRUE : TRUTH_FALSE;
}

struct comparison {
    const char *name;
    /* Compares the call's value with one of the policy's. `orders` is the member below. */
    enum truth (*match)(const char *actual, const char *wanted, const char *orders);
    const char *orders; /* Which of < = > count as a match, for numbers and dates. */
    bool negated;       /* The condition holds if no value matches. */
};

/* Finds an operator by the first `length` bytes of `name`, or gives NULL. */
const struct comparison *comparison_named(const char *name, size_t length);
