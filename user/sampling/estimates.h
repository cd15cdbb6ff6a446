/*
 * Estimates what the probes did not see from what they saw in windows.
 *
 * Rows that go unseen together form a stratum. Each stratum has some measure of how much went
 * unseen, and its latest windows are scaled up by that. The best measure at hand is taken:
 *
 *   - the time in the enclosing phase, if that kept its probes;
 *   - the runtime's own count, if each span of the outermost phase is one collection;
 *   - otherwise, the time for which the gate was shut.
 *
 * Estimates only ever grow, so they can be exported as counters. Their spread comes from how much
 * the windows differ. Long pauses are not scaled up, because the sampler reports every one.
 */
#pragma once

#include "base/set.h"
#include "model/snapshot.h"
#include "sampling/rows.h"

struct estimate {
    struct row_name name;
    struct amounts unseen;
    uint64_t unseen_ns; /* in those spans, scaled as their self time is */
    double count_variance, total_variance, self_variance;
    uint64_t scaled_count; /* the unseen spans that come from scaling up, and were not counted */
    double doubtful_count; /* how many of the unseen spans the doubt of their windows amounts to */
    uint64_t unfilled_ns;  /* time with inner phases unarmed, for which there was no window */
    bool has_sightings;    /* some of `unseen` is from the sampler */

    /* What was seen, at the latest estimates_observe(). */
    uint64_t count, unarmed_count, unarmed_ns;
    struct amounts sampleable;

    struct amounts taken;               /* the part of `sampleable` that is in samples */
    uint64_t settled_count, settled_ns; /* the unarmed ones that have been dealt with */
    uint64_t long_sighted; /* collections that the sampler saw, and `unseen` does not have yet */
    double carry;          /* of rounding */
    bool is_listed;        /* only during a fill */
};

/* Zeroed, it is empty. */
struct estimates {
    struct arena arena;
    struct set by_name;
    VEC(struct estimate *) rows;
    VEC(struct stratum *) strata;
};

/* What a runtime says that it has counted since the trace began. */
struct own_total {
    const char *kind; /* NULL for all kinds */
    uint64_t count;
};

typedef VEC(struct own_total) own_total_vec;

/* How much has gone unseen. */
struct unseen_measures {
    uint64_t shut_ns[GCT_GATES]; /* since the trace began; a gate's that is 0 is left for later */
    own_total_vec own;           /* empty if there are none to trust */
    bool holds_back_own;         /* they are left for later */
    uint32_t collecting_gates;   /* each of whose outermost spans is one collection */
};

void estimates_release(struct estimates *estimates);
/* Takes note of all that the probes have seen so far. */
void estimates_observe(struct estimates *estimates, const row_vec *seen);
/* The time for which gates were open. */
struct window {
    double open_ns; /* less what the probes took from the program */
    double doubt;   /* how far that can be off, as a share of it */
    bool is_random; /* otherwise they were open until the budget ran out */
};

/* What these gates have seen since their last sample is their next. */
void estimates_sample(struct estimates *estimates, uint32_t gates, struct window window,
                      const struct unseen_measures *measures);
void estimates_fill(struct estimates *estimates, const struct unseen_measures *measures);
/*
 * Adds a row of a pause that the sampler reported, whose times are good to `spread_ns`. If the
 * runtime counts a collection, `is_counted` leaves it to the next fill.
 */
void estimates_add(struct estimates *estimates, const struct row *row, double spread_ns,
                   bool is_counted);
/* The collections that the runtime has counted, and that no window has given a time for. */
double estimates_untimed(const struct estimates *estimates);
