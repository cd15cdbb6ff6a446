/* A mode's BPF object, and what its routines are told about each target. */
#pragma once

#include "modes/mode.h"

/* Sets run->object if the mode has one, after a failure too. */
int object_load(struct mode_run *run, enum trace_mode id, const struct mode *mode,
                struct error *error);
/* Fails if the mode needs sites that the target lacks, or the planner refused a file for it. */
int object_accept(enum trace_mode id, const struct mode *mode, const struct mode_start *start,
                  struct error *error);
