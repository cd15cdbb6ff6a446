/* One side of a comparison: each recording, reduced to the figures that are compared. */
#pragma once

#include "compare/rates.h"

/* Summed over a run's processes and kinds of collection. */
struct run_figure {
    enum row_type type;
    const char *name;
    struct figure total, count, self_ns;
    double probe_ns;         /* what was taken off the total */
    double unknown_probe_ns; /* a bound on what was left in it, by a release that did that */
};

struct run_figures {
    VEC(struct run_figure) figures;
    string_vec missing;
    /* Why they may be too low, or NULL: all figures but the wall time, and all phases. */
    const char *doubt, *phase_doubt;
    const char *absent_doubt; /* why a phase with no row may still have run */
    double overhead_ns;
};

/* Zeroed, it is empty. */
struct run_set {
    struct arena arena;
    const char *label; /* the caller's */
    VEC(struct run_figures) runs;
    struct rate_set rates;
    uint64_t untraced; /* processes, in all of them */
};

/* Keeps no pointer into the snapshot. It counts as a run even if it is an interval. */
void run_set_add(struct run_set *set, const struct snapshot *snapshot);
void run_set_release(struct run_set *set);

/* A phase that was probed and did not run gives zeros. */
struct run_figure run_figure_of(const struct run_figures *run, enum row_type type,
                                const char *name);
