/* From a target's figures in the kernel to what a snapshot says of waiting and of the heap. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* Copy `figures` before reading the pauses' cells, so that no wait exceeds the pauses' total. */
void evidence_describe(struct arena *arena, struct process_stats *process,
                       const struct target *target, struct gct_figures figures);
