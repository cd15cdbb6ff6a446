/* Ranking processes, and adding them up by service. */
#pragma once

#include "model/snapshot.h"

/* Both count distorted and open pauses too. */
double process_paused_share(const struct process_stats *process);
uint64_t process_longest_pause(const struct process_stats *process);
/* The time in pauses for which it had no CPU. */
uint64_t process_waiting_ns(const struct process_stats *process);
/* Nothing happened in it, and nothing says that something may have. */
bool process_is_idle(const struct process_stats *process);
/* For qsort: by the share of time paused, falling. */
int process_worst_first(const struct process_stats *a, const struct process_stats *b);

/* Fills in snapshot->services, which point at its processes. */
void services_group(struct snapshot *snapshot);
/* Whether a report adds up processes, instead of showing each in full. */
static inline bool services_are_shown(const struct snapshot *snapshot)
{
    return snapshot->services.len && snapshot->processes.len > 1;
}
