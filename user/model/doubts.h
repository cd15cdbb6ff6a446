/*
 * Why a process's figures may be too low. This is the one place that knows what gaps, losses, the
 * budget and hot probes do to them. Each answer is a clause for a sentence, or NULL.
 */
#pragma once

#include "model/figure.h"
#include "model/snapshot.h"

extern const char why_disarmed[], why_distorted[], why_stuck[], why_untraced[], why_sampled[];

const char *doubt_of_collections(const struct process_stats *process);
const char *doubt_of_pause_count(const struct process_stats *process);
/* The doubt of the time in pauses, or in another role. */
const char *doubt_of_role(const struct process_stats *process, enum gct_role role);
/* A doubt that applies to every phase. */
const char *doubt_of_phases(const struct process_stats *process);
const char *doubt_of_phase(const struct process_stats *process, const struct phase_stats *phase);
/* Why a phase that has no row, and is not among the gaps, may still have run. */
const char *doubt_of_absent_phases(const struct process_stats *process);
const char *doubt_of_counter(const struct process_stats *process,
                             const struct counter_stats *counter);
/* The same, leaving the budget aside. */
const char *doubt_of_calls(const struct process_stats *process,
                           const struct counter_stats *counter);
/* Why the figures, even if they are right, may miss the work that the user is after. */
const char *doubt_of_work(const struct process_stats *process);
/* Why the trace may have begun inside a collection. */
const char *doubt_of_start(const struct process_stats *process);

/* Whether its collector does such work, whether or not that could be measured. */
bool process_has_role(const struct process_stats *process, enum gct_role role);
bool process_is_distorted(const struct process_stats *process);
/* The age of the oldest pause that has not ended, or 0. */
uint64_t process_open_pause_ns(const struct process_stats *process);
/* Whether a pause that reaches beyond the trace is long, and far longer than any within it. */
bool process_is_stuck(const struct process_stats *process);
/* Exact, unless the spans are shorter than the error in the probes' cost: then an estimate. */
struct figure spans_total(const struct histogram *spans);
/* The same for a quantile, of which 1 gives the longest span. */
struct figure spans_quantile(const struct histogram *spans, double quantile);
/* Roughly the part of what was taken off for the probes that came out of its self time. */
double unseen_own_probe_ns(const struct unseen_phase *unseen);
/*
 * Makes a figure an estimate, given the part of it that is unseen and the spread of that. For a
 * time, `probe_ns` is what was taken off that part for the probes.
 */
struct figure figure_sampled(struct figure figure, double unseen, double spread, double probe_ns);
