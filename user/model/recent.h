/* The recent past of each running process: its totals at earlier moments, and its latest pauses. */
#pragma once

#include "base/units.h"
#include "model/snapshot.h"

#define RECENT_STEP_NS (10 * NS_PER_S) /* between the moments whose totals are kept */
#define RECENT_PAUSES 10

/* Set the window, and zero the rest. */
struct recent {
    uint64_t window_ns;
    struct arena arena;
    VEC(struct recent_process *) processes;
};

/*
 * Takes a process's present totals, and returns what happened in the window. The result can reach
 * back up to RECENT_STEP_NS further, or to the previous call if that was earlier still.
 */
struct process_stats recent_interval(struct recent *recent, struct arena *arena,
                                     const struct process_stats *totals, uint64_t now);

void recent_add_pause(struct recent *recent, const struct process_labels *process,
                      const struct pause_event *pause);
/* The latest is number 0. NULL beyond the last one that is kept. */
const struct pause_event *recent_pause(struct recent *recent, const struct process_labels *process,
                                       size_t number);

void recent_forget(struct recent *recent, const struct process_labels *process);
void recent_release(struct recent *recent);
