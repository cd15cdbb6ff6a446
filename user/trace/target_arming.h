/* Puts a target's probes into its process and takes them out, and checks that the kernel did so. */
#pragma once

#include "trace/target.h"

/* The subject of the caveats that bear on every figure. */
#define ALL_COUNTS "all counts"

/* Moves the probes to a live thread, if theirs has exited. */
void target_keep_anchored(struct target *target, const struct process *process);
/* Arms one file's probes of one gate. It tries again if their thread exits just then. */
int target_arm(struct target *target, struct probes *probes, const struct mapped_module *mapped,
               unsigned gate, const struct process *process, struct error *error);
/* Arms all the files' probes of these gates. After a failure, some may be armed. */
int target_arm_gates(struct target *target, uint32_t gates, const struct process *process,
                     struct error *error);
/* False while the budget has the gate's probes out, or the target is dormant. */
bool target_wants_gate(const struct target *target, unsigned gate);

/* Takes all probes out for a debugger, and marks the gap. */
void target_suspend(struct target *target, const struct process *process);
int target_resume(struct target *target, const struct process *process, struct error *error);
