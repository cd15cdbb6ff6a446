/* Finds what a target's numbers leave out, and checks them against each other. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* Adds the gaps to a process whose numbers are all filled in. `coverage` is indexed by gate. */
void gaps_describe(struct arena *arena, struct process_stats *process, const struct target *target,
                   const double *coverage);
