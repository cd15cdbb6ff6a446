/* One side of a comparison: each recording, reduced to the figures that are compared. */
#pragma once

#include "compare/rates.h"

/* Summed over a run's processes and kinds of collection. */
struct run_figure {
    enum row_type type;
    const char *name;
    struct figure total, count, self_ns;
    double probe_ns;         /* the probe time that was subtracted from the total */
    double unknown_probe_ns; /* at most this much is still in it: old releases subtracted none */
};

struct run_figures {
    VEC(struct run_figure) figures;
    string_vec missing;
    /* Why all figures but the wall time, and why all phases, may be too low; or NULL. */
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
    uint64_t untraced; /* processes that were not traced, in all runs */
};

/* Keeps no pointer into the snapshot. It counts as a run even if it is an interval. */
void run_set_add(struct run_set *set, const struct snapshot *snapshot);
void run_set_release(struct run_set *set);

/* A phase that was probed and did not run gives zeros. */
struct run_figure run_figure_of(const struct run_figures *run, enum row_type type,
                                const char *name);
