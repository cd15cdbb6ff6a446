/*
 * Each process's last minute, for figures that a sum over a group would hide. It is fed at each
 * scrape, so it reaches back to the previous one even if that was longer ago.
 */
#pragma once

#include "model/snapshot.h"

#define RECENT_WINDOW_NS (60 * NS_PER_S)
#define RECENT_SLICES 7

struct recent_slice {
    uint64_t until_ns, traced_ns, paused_ns, longest_ns;
};

/* Zeroed, it is of a process that has just started. */
struct recent_log {
    struct arena arena;
    struct histogram pauses; /* as last seen */
    uint64_t traced_ns, paused_ns;
    struct recent_slice slices[RECENT_SLICES]; /* the newest first */
};

/* Takes the process's present totals. */
void recent_log_add(struct recent_log *log, const struct process_stats *process, uint64_t now);
/* Gives a share, but no pid. */
struct recent recent_log_read(const struct recent_log *log, uint64_t now);
void recent_merge(struct recent *into, struct recent from);
