/* One program image of one process, and its probes. An exec ends a target and starts another. */
#pragma once

#include "kernel/probes.h"
#include "trace/survey.h"

struct target {
    struct arena arena;
    struct engine *engine;
    struct gct_target *shared;
    struct survey survey;
    const char *name, *command;
    VEC(struct probes *) probes; /* one set for each of survey.uses */
    struct probes *loader;
    uint64_t began, ended; /* being traced, on the monotonic clock; 0 until then */
};

struct target *target_new(struct engine *engine, struct modules *modules, int pid,
                          struct error *error);
void target_free(struct target *target);

/*
 * Probes what the process has mapped since the last call. With `patient`, a notice follows whenever
 * it loads a library, for as long as something is still to be found.
 */
int target_refresh(struct target *target, const struct process *process, bool patient,
                   struct error *error);
/* Removes the probes, and keeps the numbers. */
void target_end(struct target *target);
struct hit_counts target_hits(const struct target *target);
