/* The figures of phases, which the budget can disarm, with how well each is known. */
#pragma once

#include "model/doubts.h"

/* Ends the path of a pseudo-phase: the time that its parent ran with inner phases disarmed. */
#define NOT_ARMED "(not armed)"

/* How much of the trace some probes saw. */
struct coverage {
    double of_time;        /* in which they were armed; 1 if they always were */
    double of_collections; /* that they saw whole, with the time since the one before; or NAN */
};

struct coverage phase_coverage(const struct process_stats *process,
                               const struct phase_stats *phase);
struct coverage counter_coverage(const struct process_stats *process,
                                 const struct counter_stats *counter);
/* Of the rows of --alloc and --types. */
struct coverage hot_coverage(const struct process_stats *process);
/* Whether the budget has cost the process any phase, count or row of a mode. */
bool process_has_disarmed_probes(const struct process_stats *process);

/* Whether its figures include what its probes are estimated to have missed. */
bool phase_is_estimated(const struct process_stats *process, const struct phase_stats *phase);
bool process_has_estimates(const struct process_stats *process);
/* Its spans, with the unseen ones. It may share the buckets of the row. */
struct histogram phase_spans(struct arena *arena, const struct phase_stats *phase);
/* Their time, without any doubt but that of the probes' own cost. */
struct figure phase_whole_total(const struct phase_stats *phase);

/* A phase's time in none of its children. */
struct self_figures {
    struct figure own_ns;
    struct figure unarmed_ns; /* while its children were disarmed, and not divided among them */
};

/* Its own time, before any gap or loss makes a lower bound of that. It only ever grows. */
struct figure phase_own_ns(const struct process_stats *process, const struct phase_stats *phase);
struct self_figures phase_self(const struct process_stats *process,
                               const struct phase_stats *phase);

/* Where the count is a lower bound, the quantiles are of the spans that were seen. */
struct phase_figures {
    struct figure count, total_ns, p50_ns, p99_ns, longest_ns;
    struct self_figures self;
    const char *doubt; /* why the whole row is a lower bound, or NULL */
};

struct phase_figures phase_figures(const struct process_stats *process,
                                   const struct phase_stats *phase);

/* The sum of the pause phases whose name is in a list. */
struct named_figures {
    struct figure share_of_pauses, longest_ns;
    double share_while_armed; /* of the part of the pauses in which they could be seen */
};

struct named_figures phases_named(const struct process_stats *process, const string_vec *names);
