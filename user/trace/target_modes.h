/* Shows the modes the little that they need of a target. */
#pragma once

#include "modes/modes.h"
#include "trace/target.h"

/* Call it once the probes are in place, and before they go live. */
void target_begin_modes(struct target *target, const struct process *process,
                        const struct modes *modes);
