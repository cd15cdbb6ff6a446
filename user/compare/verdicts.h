/* From one figure's values on both sides to its change, and from the changes to verdicts. */
#pragma once

#include "compare/comparison.h"
#include "compare/statistics.h"

/* One figure in each run or batch of a side. Zeroed, it is empty. */
struct observations {
    double_vec values;        /* from the runs in which it was measured */
    enum certainty certainty; /* the worst among the values */
    const char *doubt;        /* why some value is too low or was not measured, or NULL */
    double error;             /* of their mean */
    const char *why_estimated;
};

void observations_add(struct arena *arena, struct observations *series, struct figure figure);
struct change change_untested(double before, double after);
/* The verdict is only the direction until comparison_judge() has corrected the p-value. */
struct change change_of(const struct observations *before, const struct observations *after,
                        bool tested);
/* Why the sides cannot be compared, or NULL. Estimates must differ by more than their errors. */
const char *change_caveat(const struct observations *before, const struct observations *after);
bool change_is_flagged(const struct change *change);

/* Fills in a row that is one time, with no count of spans. A caveat already set still counts. */
void comparison_measure_total(struct comparison_row *row, const struct observations *before,
                              const struct observations *after);
/* Gives the verdicts. The rows' tests are one family, so the error rate holds for all together. */
void comparison_judge(struct arena *arena, comparison_rows *rows);
