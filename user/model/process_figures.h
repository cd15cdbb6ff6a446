/* The counts and times of a process, or of a sum of processes, with how well each is known. */
#pragma once

#include "model/doubts.h"

struct figure process_collection_count(const struct process_stats *process);
/* Collections per second. */
struct figure process_collection_rate(const struct process_stats *process);
/* Counts the pauses that began and ended in the trace, distorted or not. */
struct figure process_pause_count(const struct process_stats *process);
/* 1 gives the longest. A pause that reaches beyond the trace counts as at least its part in it. */
struct figure process_pause_quantile(const struct process_stats *process, double quantile);
/* The total of the timed pauses: the divisor for the shares of phases, kinds and states. */
struct figure process_timed_pauses_ns(const struct process_stats *process);
/* The time in pauses that was spent waiting for a CPU, or throttled. */
struct figure process_waiting_ns(const struct process_stats *process);
/* Bytes in a second of the traced time. */
struct figure process_allocation_rate(const struct process_stats *process);

/* The time in one role. */
struct role_figures {
    struct figure ns;      /* summed over threads */
    struct figure threads; /* in that role on average: the sum over the traced time */
    struct figure share;   /* of the traced time; where threads wait apart, for the busiest one */
    bool is_summed;        /* several threads add to `ns`, so `threads` and `share` differ */
};

/* For pauses, it includes the part in the trace of any that reach beyond it. */
struct role_figures process_role(const struct process_stats *process, enum gct_role role);

/*
 * "5.0% of the time"; for a sum over threads, "1.25 CPUs, and 4.0% of the busiest thread's time".
 * No share is drawn from a lower bound, which gives "at least 517 ms". `with_time` puts the time
 * first.
 */
const char *role_words(struct arena *arena, const struct role_figures *figures, enum gct_role role,
                       bool with_time);

/* Selects kinds and causes; a NULL `has` selects all. For a phase, the cause is NULL. */
struct part {
    bool (*has)(const void *context, const char *kind, const char *cause);
    const void *context;
};

/* The figures of the selected collections. Open pauses are left out. */
struct part_figures {
    struct figure collections, per_second;
    struct figure longest_ns, share_of_pauses;
    struct role_figures roles[GCT_ROLES];
};

struct part_figures process_part(const struct process_stats *process, struct part part);

/* Whether the process had no collector activity, and no doubt suggests that some was missed. */
bool process_is_idle(const struct process_stats *process);
/* Whether its collections or pauses are in doubt. */
bool process_is_incomplete(const struct process_stats *process);
