/* What the table and the HTML page both say about a process. */
#pragma once

#include "model/phase_figures.h"

/* "1 span", "2 spans". */
const char *words_counted(struct arena *arena, uint64_t count, const char *noun);
/* The name made printable, or "(unknown)" if it is NULL or empty. */
const char *words_name(struct arena *arena, const char *name);
/* A sentence for each kind of loss that occurred. */
string_vec words_losses(struct arena *arena, const struct process_stats *process);
/* The time in each role that is not a pause. */
string_vec words_other_roles(struct arena *arena, const struct process_stats *process);
/* Each gauge with its latest value, except those that words_heap() gives. */
string_vec words_gauges(struct arena *arena, const struct process_stats *process);
/* Why there is no count of collections, or NULL if there is. */
const char *words_no_collections(struct arena *arena, const struct process_stats *process);
/* What makes the headline's figures less than the whole truth, a sentence each. */
string_vec words_warnings(struct arena *arena, const struct process_stats *process);
/* A sentence on the processes that were left out, or NULL. */
const char *words_untraced(struct arena *arena, const struct snapshot *snapshot);
/* "3 idle processes, with no collection". */
const char *words_idle(struct arena *arena, size_t count);
/* The paths of the phases that were probed and did not run. */
string_vec words_not_run(struct arena *arena, const struct process_stats *process);
/* Why there are no figures of pauses, or NULL if there are. */
const char *words_no_pauses(const struct process_stats *process);
/* For pauses that are below the probes' cost: how short they must be. Otherwise NULL. */
const char *words_short_pauses(struct arena *arena, const struct process_stats *process);
/* A quantile of the pauses that were timed. */
const char *words_quantile(struct arena *arena, const struct process_stats *process,
                           double quantile);
/* "p50 1 ms, p99 2 ms, max 3 ms", saying so if the first two leave pauses out; or NULL. */
const char *words_pause_lengths(struct arena *arena, const struct process_stats *process);
/* A sentence for each pause that has not ended. */
string_vec words_open_pauses(struct arena *arena, const struct process_stats *process);
/* A sentence for a pause that began before the trace and ended in it; or NULL. */
const char *words_earlier_pause(struct arena *arena, const struct process_stats *process);
/* The probes' hits and their cost, with how much of that was taken off the times. */
const char *words_overhead(struct arena *arena, const struct process_stats *process);
/* A warning if the budget had any probes disarmed, or else NULL. */
const char *words_disarmed(const struct process_stats *process);
/* "throughout 12.0% of the collections" or "for 12.0% of the time"; NULL for full coverage. */
const char *words_coverage(struct arena *arena, struct coverage coverage);
/* A warning for the rows of --alloc and --types, if the budget left some out; or NULL. */
const char *words_partial_rows(struct arena *arena, const struct process_stats *process);

struct missing_group {
    const char *reason;
    string_vec names;
};

typedef VEC(struct missing_group) missing_vec;

/* The missing sites, grouped by reason, except those that words_warnings() gives. */
missing_vec words_missing(struct arena *arena, const struct process_stats *process);

/* Whether words_heap() already gives the figure of this counter or gauge. */
bool words_heap_covers(const struct process_stats *process, const char *name);
/* "file.c:12", or NULL if the file is not known. */
const char *words_place(struct arena *arena, const char *file, uint32_t line);
