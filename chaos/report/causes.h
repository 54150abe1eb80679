/* causes.h: what the report calls each cause of a duplicate, and how it explains it. */
#pragma once

#include "chaos/checker/verdict.h"

extern const char *const cause_titles[CAUSE_COUNT];
extern const char *const cause_meanings[CAUSE_COUNT];
