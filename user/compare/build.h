/* Turns two sets of runs into verdicts. */
#pragma once

#include "compare/runs.h"

/* Fills an empty comparison. Each side has at least one run. */
void comparison_build(struct comparison *comparison, const struct run_set *before,
                      const struct run_set *after);

/* The row of time that slowed most, if it slowed by more than the fraction; otherwise NULL. */
const struct comparison_row *comparison_worst_above(const struct comparison *comparison,
                                                    double fraction);
