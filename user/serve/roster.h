/*
 * What an agent shows: running processes, and those that exited lately, for a last scrape to see.
 * Processes with the same labels are one series, whose counters never fall while it exists.
 */
#pragma once

#include "model/recent.h"

#define ROSTER_RECENT_NS (60 * NS_PER_S)

enum grouping {
    GROUP_BY_PID = 1 << 0,
    GROUP_BY_RUNTIME = 1 << 1,
    GROUP_BY_PROCESS = 1 << 2,
    GROUP_BY_CONTAINER = 1 << 3,
    GROUP_BY_SERVICE = 1 << 4,
    GROUP_BY_ALL = (1 << 5) - 1,
};

struct roster {
    struct arena arena;
    unsigned grouping;     /* the labels that are kept */
    uint64_t retention_ns; /* from when a series last had a running process */
    VEC(struct roster_entry *) entries;
    struct recent recent; /* its window is ROSTER_RECENT_NS */
};

void roster_release(struct roster *roster);
/* Takes over the final numbers of a process. */
void roster_retire(struct roster *roster, const struct process_stats *process, uint64_t now);
/* Frees the series that have outlived the retention, given the processes that are running. */
void roster_expire(struct roster *roster, const labels_vec *running, uint64_t now);
/* Turns a snapshot of the running processes into what is to be shown. */
void roster_present(struct roster *roster, struct snapshot *snapshot, uint64_t now);
