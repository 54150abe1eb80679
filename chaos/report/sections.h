/* sections.h: the parts of report.html. Each appends its HTML. */
#pragma once

#include "chaos/checker/verdict.h"

/* The figures over time, and the table of the faults that they mark. `groups` is the result's. */
void write_timelines(GString *out, const struct lives *lives, const cJSON *groups);
/* The lives of a few messages: those in violations first, then duplicates of each cause. */
void write_stories(GString *out, const struct lives *lives, const struct verdict *verdict);

/* The whole page. */
GString *write_page(const struct lives *lives, const struct verdict *verdict, const cJSON *result);
