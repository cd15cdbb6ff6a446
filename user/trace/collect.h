/* From a target's rows and estimates to the model. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* Appends the target's numbers as of `now` to the snapshot. */
void collect_target(struct snapshot *snapshot, const struct target *target, uint64_t now);
/* Call after the modes have added their rows, which come only from pauses that probes saw. */
void collect_partial_modes(struct snapshot *snapshot, const struct target *target);
