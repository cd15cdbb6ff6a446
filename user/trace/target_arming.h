/* Puts a target's probes into its process and takes them out, and checks that the kernel did so. */
#pragma once

#include "trace/target.h"

/* The subject of the caveats that bear on every figure. */
#define ALL_COUNTS "all counts"

/* Moves the probes to a live thread, if theirs has exited. */
void target_keep_anchored(struct target *target, const struct process *process);
/* Arms one file's probes of one tier. It tries again if their thread exits just then. */
int target_arm(struct target *target, struct probes *probes, const struct mapped_module *mapped,
               enum gct_tier tier, const struct process *process, struct error *error);
/* False while the budget has the tier shut. */
bool target_wants_tier(const struct target *target, enum gct_tier tier);

/* Takes all probes out for a debugger, and marks the gap. */
void target_suspend(struct target *target, const struct process *process);
int target_resume(struct target *target, const struct process *process, struct error *error);
