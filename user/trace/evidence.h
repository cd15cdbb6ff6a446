/* From a target's figures in the kernel to what a snapshot says of waiting and of the heap. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* Takes the figures as they were before the pauses' cells were read, so that none is too large. */
void evidence_describe(struct arena *arena, struct process_stats *process,
                       const struct target *target, const struct gct_figures *figures);
