/* Ranking processes, and adding them up by service. */
#pragma once

#include "model/snapshot.h"

/* Pauses; or assists, for a runtime that has those instead. */
enum gct_role process_ranking_role(const struct process_stats *process);
/* The share of the time in that role. It has no certainty: sort by it, never show it. */
double process_paused_share(const struct process_stats *process);
/* Orders processes by falling paused share, with idle ones last. */
int process_worst_first(const struct process_stats *a, const struct process_stats *b);

/* Fills in snapshot->services, which point at its processes. */
void services_group(struct snapshot *snapshot);
/* Whether a report adds up processes, instead of showing each in full. */
static inline bool services_are_shown(const struct snapshot *snapshot)
{
    return snapshot->services.len && snapshot->processes.len > 1;
}
