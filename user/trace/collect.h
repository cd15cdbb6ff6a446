/* From the kernel's cells to the model. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* Appends the target's numbers as of `now` to the snapshot. */
void collect_target(struct snapshot *snapshot, const struct target *target, const cell_vec *cells,
                    uint64_t now);