/*
 * Fills in what a process allocated while the budget kept the probes of --alloc out.
 *
 * Each gate's time without probes is shared among the sites as the windows before and after it
 * were. Its bytes come from the runtime's own count or, without one, from the rate in those
 * windows.
 */
#pragma once

#include "modes/mode.h"

#define ALLOC_GATES 2 /* from GCT_LARGE_GATE */

struct alloc_amounts {
    double count, requested, taken, grown;
};

/* What one line or stack has allocated. Zeroed, it has nothing. */
struct alloc_total {
    struct alloc_amounts sum;
    uint64_t records;
    unsigned gates; /* a bit for each that it was seen at, from the first */
    struct alloc_amounts earlier[ALLOC_GATES], latest[ALLOC_GATES];
};

/* What the windows of a gate have seen. */
struct alloc_pool {
    double open_ns, cost_ns, taken;
};

/* Zeroed, it is ready. */
struct alloc_estimate {
    struct arena arena;
    VEC(struct alloc_total *) totals;
    struct alloc_stream {
        struct gate_times began; /* the latest batch */
        struct alloc_pool earlier, latest;
        uint64_t filled_ns; /* of its time without probes */
    } streams[ALLOC_GATES];
    double taken;         /* by all sites */
    double unsampled;     /* counted by the runtime, and not seen although the probes were in */
    double own_rate;      /* of the bytes that were missed, in a nanosecond; 0 until it is known */
    uint64_t unfilled_ns; /* for which no estimate could be made */
};

struct alloc_measures {
    struct gate_times gates[ALLOC_GATES];
    bool has_own;
    double own_bytes;    /* since the trace began */
    uint64_t own_age_ns; /* since that was read */
    bool is_last;
};

/* The total must last as long as the estimate. */
void alloc_estimate_add(struct alloc_estimate *estimate, struct alloc_total *total, unsigned gate,
                        struct alloc_amounts amounts);
/* Call it often, after the waiting records have been added. */
void alloc_estimate_fill(struct alloc_estimate *estimate, const struct alloc_measures *measures);
/* Whether a part of the total is estimated. */
bool alloc_estimate_covers(const struct alloc_estimate *estimate, const struct alloc_total *total);
