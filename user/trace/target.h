/* One program image of one process, and its probes. An exec ends a target and starts another. */
#pragma once

#include "kernel/probes.h"
#include "trace/budget.h"
#include "trace/survey.h"

struct target {
    struct arena arena;
    struct engine *engine;
    int pid;
    struct gct_target *shared; /* claimed when it first needs a probe */
    struct survey survey;
    const char *name, *command, *container;
    uint64_t began_unix;
    bool fleeting;                          /* replaced by an exec before any probe fired */
    VEC(struct probes *) probes[GCT_TIERS]; /* one set for each of survey.uses */
    struct budget budget;
    const char *mode_failures[TRACE_MODES];
    struct probes *loader;
    uint64_t began, ended; /* being traced, on the monotonic clock; 0 until then */
};

struct target *target_new(struct engine *engine, struct modules *modules, int pid);
void target_free(struct target *target);

/*
 * Probes what the process has mapped since the last call. With `patient`, a notice follows whenever
 * it loads a library, for as long as something is still to be found.
 */
int target_refresh(struct target *target, const struct process *process, bool patient,
                   struct error *error);
/* Starts counting. */
void target_go_live(struct target *target, struct budget_terms budget);
/* Takes the breakpoints out of children that it has forked. */
void target_release_children(struct target *target);
/* Arms and disarms tiers as the budget requires. Call it at every tick, and after a notice. */
void target_balance(struct target *target, const struct process *process);
/* Removes the probes, and keeps the numbers. */
void target_end(struct target *target);
/* The share of the traced time, up to `now`, in which the tier was armed. */
double target_coverage(const struct target *target, enum gct_tier tier, uint64_t now);
