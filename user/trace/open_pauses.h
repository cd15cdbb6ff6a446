/* A target's pauses that have begun and not ended. */
#pragma once

#include "model/snapshot.h"
#include "trace/target.h"

/* The oldest comes first. Their age stops growing when the target ends. */
open_pause_vec open_pauses_of(struct arena *arena, const struct target *target, uint64_t now);
