#include "model/call_figures.h"

#include <math.h>

#include "base/text.h"
#include "model/process_figures.h"

/* With fewer, a share says too little. */
#define LEAST_TICKS 20
/* If more of a kind's collections are too long to count, the short ones say nothing of it. */
#define MOST_TOO_LONG 0.1

static const char why_too_long[] = "too long to count";

struct figure counter_calls(const struct process_stats *process,
                            const struct counter_stats *counter)
{
    return figure_at_least(figure_exact((double)counter->count),
                           doubt_of_counter(process, counter));
}

/* The time that an undistorted pause of the kind runs on a CPU, on average. */
static struct figure running_ns(const struct process_stats *process, const char *kind)
{
    double ns = 0, count = 0;
    vec_each(row, &process->pause_kinds) {
        ns += text_equal(row->kind, kind) ? (double)row->spans.total_ns : 0;
        count += text_equal(row->kind, kind) ? (double)row->spans.count : 0;
    }
    if (process->pause_time.has_times && process->pauses.total_ns)
        ns *= (double)process->pause_time.on_cpu_ns / (double)process->pauses.total_ns;
    return figure_ratio(figure_exact(ns), figure_exact(count));
}

/* Of the calls that a probe can see. The counter's own row says if there are others. */
static struct figure calls_of(const struct process_stats *process, const struct kind_calls *row)
{
    bool is_mostly_long =
        row->unseen_collections && running_ns(process, row->kind).value > UNSEEN_PAUSE_NS;
    if (is_mostly_long || (double)row->too_long > MOST_TOO_LONG * (double)row->collections)
        return figure_not_measured(why_too_long);
    if (!row->collections && !row->unseen_collections)
        return figure_not_measured("none was counted whole");
    struct figure calls = figure_exact((double)row->calls + (double)row->unseen_calls);
    if (row->unseen_collections)
        calls = figure_sampled(calls, (double)row->unseen_calls, (double)row->calls_spread, 0);
    return figure_at_least(calls, row->too_long ? why_too_long : NULL);
}

/* Ticks in one pause are alike, but for a share that makes them more telling, not less. */
static struct figure time_share(const struct kind_calls *row)
{
    if (row->ticks < LEAST_TICKS)
        return figure_not_measured("too few ticks fell in such pauses");
    double ticks = (double)row->ticks, share = fmin(1, (double)row->own_ticks / ticks);
    return figure_estimated(
        share, SPREADS_IN_AN_ERROR * sqrt((share * (1 - share) + 1 / ticks) / ticks), why_sampled);
}

struct kind_call_figures kind_call_figures(const struct process_stats *process,
                                           const struct kind_calls *row)
{
    struct kind_call_figures figures = {
        .collections = figure_exact((double)row->collections + (double)row->unseen_collections),
        .calls = calls_of(process, row),
        .time_share = time_share(row)};
    figures.per_collection = figures.calls.certainty == NOT_MEASURED
                                 ? figures.calls
                                 : figure_ratio(figures.calls, figures.collections);
    struct figure pause_ns = running_ns(process, row->kind), share = figures.time_share;
    figures.call_ns =
        figure_is_whole(share) && figure_is_whole(pause_ns) && !figure_is_noise(share)
            ? figure_ratio(figure_estimated(share.value * pause_ns.value,
                                            share.error * pause_ns.value, why_sampled),
                           figures.per_collection)
            : figure_not_measured("the function's time is not known");
    return figures;
}

struct figure counter_per_collection(const struct process_stats *process,
                                     const struct counter_stats *counter)
{
    struct figure calls = {0}, collections = {0};
    if (counter->coverage >= 1)
        return figure_ratio(counter_calls(process, counter), process_collection_count(process));
    vec_each(row, &counter->kinds) {
        struct kind_call_figures figures = kind_call_figures(process, row);
        if (figures.calls.certainty == NOT_MEASURED)
            return figures.calls;
        calls = figure_sum(calls, figures.calls);
        collections = figure_sum(collections, figures.collections);
    }
    return counter->kinds.len ? figure_ratio(calls, collections)
                              : figure_not_measured(why_disarmed);
}

bool counter_has_kinds_to_show(const struct counter_stats *counter)
{
    bool has_run = counter->count;
    vec_each(row, &counter->kinds)
        has_run |= row->own_ticks != 0;
    return has_run && counter->kinds.len > (counter->coverage >= 1);
}
