/* What a target's numbers leave out, and what speaks against them. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* Adds that to a row that has all its numbers. `coverage` is that of each tier. */
void gaps_describe(struct arena *arena, struct process_stats *process, const struct target *target,
                   const double *coverage);
