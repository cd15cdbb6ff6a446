/* Keeps track of a target's limits and settings, which cannot be read once it has exited. */
#pragma once

#include "model/snapshot.h"
#include "proc/limits.h"
#include "profile/hints.h"

/* Zeroed, it knows nothing. */
struct surroundings {
    bool has_settings, has_limits;
    struct process_limits tightest;
    uint64_t most_resident_bytes, heap_threads;
    setting_vec settings;
};

/* Call it now and then. The settings are read the first time, into the arena. */
void surroundings_read(struct surroundings *known, struct arena *arena,
                       const struct process *process, const struct hints *hints);
void surroundings_describe(const struct surroundings *known, struct arena *arena,
                           struct process_stats *process);
