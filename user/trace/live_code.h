/*
 * A plan's instructions as they are in a process's memory. The kernel knows a probe by its file
 * and offset, and takes for granted that the process runs what the file has there.
 */
#pragma once

#include "inspect/program.h"
#include "runtimes/runtime.h"
#include "sampling/whereabouts.h"

/* What to add to an address in the file. False if none of its code is mapped from the file. */
bool live_code_bias(const struct mapped_module *mapped, uint64_t *bias);
/*
 * Fails, naming the cause, if the process has moved or changed any of the instructions. It takes
 * the breakpoints out of a copy, where they would kill the process. Unless `unprobed` is NULL, it
 * gains the bit of each gate that lacks a breakpoint.
 */
int live_code_check(const struct mapped_module *mapped, const struct process *process,
                    unsigned *unprobed, struct error *error);
/* Whether the gate's breakpoints are in place. What can no longer be read counts as in place. */
bool live_code_is_probed(const struct mapped_module *mapped, unsigned gate,
                         const struct process *process);
/* Writes the file's instructions back over the gate's breakpoints. Close their links next. */
void live_code_restore(const struct mapped_module *mapped, unsigned gate,
                       const struct process *process);
/* The regions of all its plans, with the labels of `labels`. Their ranges stay the plans'. */
region_map live_code_regions(struct arena *arena, const struct program *program,
                             struct labels *labels);
/* The runtime in the file. To read its variables, open the memory. */
struct runtime_process live_code_runtime(const struct mapped_module *mapped);
