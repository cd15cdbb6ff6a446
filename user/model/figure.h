/*
 * A number together with how well it is known. Reports, findings, comparisons and metrics get the
 * times and counts of a process only in this form, from process_figures.h and phase_figures.h. The
 * arithmetic here carries a doubt from the operands to the result.
 */
#pragma once

#include "base/arena.h"
#include "base/units.h"

/* From the best to the worst. */
enum certainty {
    EXACT,
    ESTIMATED,
    AT_LEAST,
    NOT_MEASURED,
    CERTAINTIES,
};

/* As in JSON. */
extern const char *const certainty_names[CERTAINTIES];

/*
 * Every time has the error of what was taken off for the probes. Only a time that is shorter than
 * that error counts as an estimate, and has this reason.
 */
extern const char why_too_short[];

/* Zeroed, it is exactly 0. */
struct figure {
    double value; /* 0 if it was not measured */
    double error; /* of an estimate: how far the truth can be from it */
    enum certainty certainty;
    const char *why; /* why it is not exact, as a constant clause; otherwise NULL */
};

struct figure figure_exact(double value);
struct figure figure_estimated(double value, double error, const char *why);
struct figure figure_not_measured(const char *why);
/*
 * Makes it a lower bound for this reason, unless that is NULL. A lower bound of 0 says nothing, so
 * it counts as not measured.
 */
struct figure figure_at_least(struct figure figure, const char *why);

/* Whether nothing is known to be left out of it. */
static inline bool figure_is_whole(struct figure figure)
{
    return figure.certainty <= ESTIMATED;
}

/* Why something may be left out of it, or NULL. */
static inline const char *figure_doubt(struct figure figure)
{
    return figure_is_whole(figure) ? NULL : figure.why;
}

/* Whether it is an estimate that cannot be told from 0. */
static inline bool figure_is_noise(struct figure figure)
{
    return figure.certainty == ESTIMATED && figure.error > figure.value;
}

/* The same, for the reason that it is less than the error of the probes' own time. */
static inline bool figure_is_too_short(struct figure figure)
{
    return figure_is_noise(figure) && figure.why == why_too_short;
}

struct figure figure_sum(struct figure a, struct figure b);
struct figure figure_max(struct figure a, struct figure b);
/* Not measured if the divisor is 0, or is not known well enough to divide by. */
struct figure figure_ratio(struct figure figure, struct figure divisor);
/* The same, and at most 1. */
struct figure figure_share(struct figure part, struct figure whole);

enum unit {
    UNIT_COUNT,
    UNIT_TIME, /* nanoseconds */
    UNIT_BYTES,
    UNIT_SHARE,
};

/* The value, rounded and clamped to a uint64_t. */
uint64_t figure_number(struct figure figure);
/* The value in its unit, for a caller that marks the certainty by itself. */
struct human figure_digits(struct figure figure, enum unit unit);
/* For a sentence: "5.00 s", "about 5.00 s", "under 5.00 s", "at least 5.00 s" or "not measured". */
const char *figure_words(struct arena *arena, struct figure figure, enum unit unit);
