/* Turns two sets of runs into verdicts. */
#pragma once

#include "model/comparison_runs.h"
#include "model/statistics.h"

/* A change below this fraction is never flagged, however certain it is. */
#define COMPARISON_LEAST_CHANGE 0.01

/* Fills an empty comparison. Each side has at least one run. */
void comparison_build(struct comparison *comparison, const struct run_set *before,
                      const struct run_set *after);

/* The time that is slower by most, if that is by more than the fraction; otherwise NULL. */
const struct comparison_row *comparison_worst_above(const struct comparison *comparison,
                                                    double fraction);

/* One figure in each run or batch of a side. Zeroed, it is empty. */
struct observations {
    double_vec values;        /* of those in which it was measured */
    enum certainty certainty; /* the worst of those */
    const char *doubt;        /* why one is too low or was not measured, or NULL */
    double error;             /* of their mean */
    const char *why_estimated;
};

void observations_add(struct arena *arena, struct observations *series, struct figure figure);
/* For a row that is one time, with no count of spans. A caveat that it has already stays. */
void comparison_measure_total(struct comparison_row *row, const struct observations *before,
                              const struct observations *after);
/* Gives the verdicts. The rows' tests are one family, so the error rate holds for all together. */
void comparison_judge(struct arena *arena, comparison_rows *rows);
