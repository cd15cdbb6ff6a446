/* Welch's test and Holm's correction. */
#pragma once

#include "base/arena.h"

/* One whole, non-negative number for each run, or a quotient of such numbers. */
typedef VEC(double) double_vec;

struct estimate {
    double before, after;    /* the means that were compared; NAN for a side with no values */
    double ratio, low, high; /* the relative change and its interval; NAN if it was 0 before */
    double p_value;          /* two-sided */
    int sign;                /* of the change */
};

/*
 * Compares geometric means if every value is positive, and otherwise arithmetic ones. With fewer
 * than two values on a side, the interval and the p-value are NAN.
 */
struct estimate estimate_change(const double_vec *before, const double_vec *after,
                                double confidence);

/*
 * How many successive values are worth one independent one, from the correlation of neighbours. It
 * is 1 for independent values, and very large for a steady drift.
 */
double correlation_time(const double_vec *values);

/* The chance that Student's t is further from 0 than this, and the inverse of that. */
double student_tails(double t, double freedom);
double student_critical(double tails, double freedom);

/* Adjusts the p-values in place, and reorders the pointers. */
void holm_adjust(double **p_values, size_t count);
