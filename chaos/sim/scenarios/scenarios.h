/* scenarios.h: the cases that break a naive version, each staged on purpose.
 *
 * A scenario fails if it does not reach its case, and ends with all the checks of a random run. Its
 * seed changes only the timing. */
#pragma once

#include "chaos/sim/run.h"

extern const struct script SCENARIOS[];
extern const size_t SCENARIO_COUNT;
