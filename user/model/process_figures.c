#include "model/process_figures.h"

#include <math.h>
#include <sys/param.h>

/* What was allocated before the first collection and after the last is not seen. */
#define UNSEEN_CYCLES 2
#define LEAST_CYCLES_FOR_A_RATE 20

static const char no_pauses[] = "pauses are not measured here";

static struct figure per_second(const struct process_stats *process, struct figure figure)
{
    return figure_ratio(figure, figure_exact((double)process->duration_ns / NS_PER_S));
}

/* For a part of a sum that has estimates in it. A smaller part had fewer spans in the windows. */
static struct figure with_unseen(struct figure part, uint64_t whole, uint64_t unseen,
                                 uint64_t spread, uint64_t probe_ns)
{
    if ((!unseen && !spread) || !whole)
        return part;
    double share = fmin(1, part.value / (double)whole);
    return figure_sampled(part, share * (double)unseen, sqrt(share) * (double)spread,
                          share * (double)probe_ns);
}

static struct figure collection_count(const struct process_stats *process, uint64_t count)
{
    const struct unseen_stats *unseen = &process->unseen;
    if (!process->has_collections)
        return figure_not_measured("collections are not counted here");
    return figure_at_least(with_unseen(figure_exact((double)count),
                                       process_collection_total(process), unseen->collections,
                                       unseen->collections_spread, 0),
                           doubt_of_collections(process));
}

static struct figure total_of(const struct process_stats *process, const struct histogram *pauses)
{
    const struct unseen_stats *unseen = &process->unseen;
    return with_unseen(spans_total(pauses), process->pauses.total_ns, unseen->paused_ns,
                       unseen->paused_spread_ns, unseen->probe_ns);
}

/* The sampler times a long pause to within a tick, and of a shorter one knows only the bound. */
static struct figure quantile_of(const struct process_stats *process,
                                 const struct histogram *pauses, double quantile)
{
    struct figure ns = spans_quantile(pauses, quantile);
    if (!process->unseen.pauses)
        return ns;
    if (quantile < 1)
        return figure_sampled(ns, ns.value, 0, 0);
    return process->unseen.may_miss_long_pauses
               ? figure_at_least(ns, why_sampled)
               : figure_estimated(ns.value, fmax(TICK_ERROR_NS, (double)UNSEEN_PAUSE_NS - ns.value),
                                  why_sampled);
}

struct figure process_collection_count(const struct process_stats *process)
{
    return collection_count(process, process_collection_total(process));
}

struct figure process_collection_rate(const struct process_stats *process)
{
    return per_second(process, process_collection_count(process));
}

struct figure process_pause_count(const struct process_stats *process)
{
    uint64_t whole = process->pauses.count + process->distorted.pauses.count;
    struct figure count = with_unseen(
        figure_exact((double)process->pauses.count + (double)process->distorted.pauses.count),
        whole, process->unseen.pauses, process->unseen.pauses_spread, 0);
    return process->has_pauses ? figure_at_least(count, doubt_of_pause_count(process))
                               : figure_not_measured(no_pauses);
}

static struct figure pause_time(const struct process_stats *process, struct figure ns)
{
    return process->has_pauses ? figure_at_least(ns, doubt_of_role(process, GCT_ROLE_PAUSE))
                               : figure_not_measured(no_pauses);
}

struct figure process_pause_quantile(const struct process_stats *process, double quantile)
{
    struct figure ended = quantile_of(process, &process->pauses, quantile);
    uint64_t open_ns = process_open_pause_ns(process),
             beyond_ns = MAX(open_ns, process->earlier_pauses.max_ns);
    double count = (double)process->pauses.count + 1;
    if (beyond_ns > process->pauses.max_ns && ceil(quantile * count) >= count)
        return figure_at_least(figure_exact((double)beyond_ns), "a pause reached beyond the trace");
    return pause_time(process, ended);
}

/* With estimates, the time that its children ran unarmed is in their rows. */
static uint64_t whole_self_ns(const struct process_stats *process, const struct phase_stats *phase)
{
    return process->has_unseen ? gained(phase->self_ns, phase->unarmed_ns) + phase->unseen.self_ns +
                                     phase->unseen.unexplained_ns
                               : phase->self_ns;
}

/* Pauses can have time outside any phase, and threads can run phases side by side. */
struct figure process_timed_pauses_ns(const struct process_stats *process)
{
    struct histogram phases = {0};
    vec_each(phase, &process->phases) {
        phases.total_ns += phase->role == GCT_ROLE_PAUSE ? whole_self_ns(process, phase) : 0;
        phases.probe_ns =
            MAX(phases.probe_ns, phase->role == GCT_ROLE_PAUSE ? phase->spans.probe_ns : 0);
    }
    return total_of(process,
                    phases.total_ns > process->pauses.total_ns ? &phases : &process->pauses);
}

struct figure process_waiting_ns(const struct process_stats *process)
{
    const struct pause_time *time = &process->pause_time;
    if (!time->has_times || !process->pauses.count)
        return figure_not_measured("the waiting of no pause was timed");
    return pause_time(process,
                      figure_exact((double)time->run_queue_ns + (double)time->throttled_ns));
}

struct figure process_allocation_rate(const struct process_stats *process)
{
    static const char why[] = "only what is allocated between two collections is seen";
    if (!process->heap.has_allocated)
        return figure_not_measured("allocation is not measured here");
    double bytes = (double)process->heap.allocated_bytes,
           cycles = (double)process_collection_total(process);
    struct figure seen = cycles < LEAST_CYCLES_FOR_A_RATE || doubt_of_collections(process)
                             ? figure_at_least(figure_exact(bytes), why)
                             : figure_estimated(bytes, UNSEEN_CYCLES * bytes / cycles, why);
    return per_second(process, seen);
}

/* How many threads as busy as the busiest it would take to make up the role's time. */
static double sharing_threads(const struct process_stats *process, enum gct_role role)
{
    vec_each(row, &process->roles)
        if (row->role == role)
            return fmax(1, row->threads);
    return 1;
}

static struct role_figures role_figures(const struct process_stats *process, enum gct_role role,
                                        struct figure ns)
{
    double traced_ns = (double)process->duration_ns, sharing = sharing_threads(process, role);
    return (struct role_figures){.ns = ns,
                                 .threads = figure_ratio(ns, figure_exact(traced_ns)),
                                 .share = figure_share(ns, figure_exact(traced_ns * sharing)),
                                 .is_summed = sharing > 1.01 ||
                                              (role != GCT_ROLE_PAUSE && ns.value > traced_ns)};
}

static bool has(struct part part, const char *kind, const char *cause)
{
    return !part.has || part.has(part.context, kind, cause);
}

/* Self times add up without counting a nested phase, or a pause inside one, twice. */
static struct role_figures phases_in_role(const struct process_stats *process, enum gct_role role,
                                          struct part part)
{
    double ns = 0, unseen_ns = 0, spread_ns = 0, probe_ns = 0;
    vec_each(phase, &process->phases) {
        if (phase->role != role || !has(part, phase->kind, NULL))
            continue;
        ns += (double)whole_self_ns(process, phase);
        unseen_ns += (double)phase->unseen.self_ns;
        spread_ns += (double)phase->unseen.self_spread_ns;
        probe_ns += unseen_own_probe_ns(&phase->unseen);
    }
    struct figure sum = unseen_ns + spread_ns > 0
                            ? figure_sampled(figure_exact(ns), unseen_ns, spread_ns, probe_ns)
                            : figure_exact(ns);
    /* One long span in a short window can stand for minutes. */
    if (SPREADS_IN_AN_ERROR * spread_ns > ns && ns > (double)process->duration_ns)
        sum = figure_at_least(figure_exact(ns - unseen_ns),
                              "too few of them were timed to estimate the rest");
    return role_figures(process, role, figure_at_least(sum, doubt_of_role(process, role)));
}

struct role_figures process_role(const struct process_stats *process, enum gct_role role)
{
    if (role != GCT_ROLE_PAUSE)
        return phases_in_role(process, role, (struct part){0});
    /* In an interval, a pause can be older than the traced time. */
    double beyond_ns = (double)MIN(process->earlier_pauses.total_ns, process->duration_ns);
    vec_each(pause, &process->open_pauses)
        beyond_ns += (double)MIN(pause->elapsed_ns, process->duration_ns);
    struct figure ns = figure_sum(total_of(process, &process->pauses), figure_exact(beyond_ns));
    return role_figures(process, role, pause_time(process, ns));
}

const char *role_words(struct arena *arena, const struct role_figures *figures, enum gct_role role,
                       bool with_time)
{
    const char *time = figure_words(arena, figures->ns, UNIT_TIME),
               *share = figure_words(arena, figures->share, UNIT_SHARE);
    if (!figure_is_whole(figures->share))
        return time;
    if (!figures->is_summed) {
        share = arena_printf(arena, "%s of the time", share);
    } else {
        const char *sum = arena_printf(arena, "%.2f %s", fmin(figures->threads.value, 1e9),
                                       role == GCT_ROLE_STALL ? "threads" : "CPUs");
        share = figures->share.value < 1
                    ? arena_printf(arena, "%s, and %s of the busiest thread's time", sum, share)
                    : sum;
    }
    return with_time ? arena_printf(arena, "%s (%s)", time, share) : share;
}

/* The result has a count, totals and a maximum, but need not have buckets. */
static struct histogram pauses_in(const struct process_stats *process, struct part part)
{
    struct histogram sum = {0};
    vec_each(row, &process->pause_kinds) {
        if (!has(part, row->kind, row->cause))
            continue;
        sum.count += row->spans.count;
        sum.total_ns += row->spans.total_ns;
        sum.probe_ns += row->spans.probe_ns;
        sum.max_ns = MAX(sum.max_ns, row->spans.max_ns);
    }
    return part.has ? sum : process->pauses;
}

struct part_figures process_part(const struct process_stats *process, struct part part)
{
    uint64_t count = 0;
    vec_each(row, &process->collections)
        count += has(part, row->kind, row->cause) ? row->count : 0;
    struct histogram pauses = pauses_in(process, part);
    /* Every collection pauses, so if these have no pause, it is under another kind or none. */
    const char *unsorted = count && !pauses.count ? "its pauses cannot be told from others" : NULL;
    struct figure paused_ns =
        figure_at_least(pause_time(process, total_of(process, &pauses)), unsorted);
    struct part_figures figures = {
        .collections = collection_count(process, count),
        .longest_ns =
            figure_at_least(pause_time(process, quantile_of(process, &pauses, 1)), unsorted),
        .share_of_pauses = figure_share(paused_ns, process_timed_pauses_ns(process)),
        .roles[GCT_ROLE_PAUSE] = role_figures(process, GCT_ROLE_PAUSE, paused_ns)};
    figures.per_second = per_second(process, figures.collections);
    for (enum gct_role role = GCT_ROLE_CONCURRENT; role < GCT_ROLES; role++)
        figures.roles[role] = phases_in_role(process, role, part);
    return figures;
}

bool process_is_incomplete(const struct process_stats *process)
{
    return doubt_of_collections(process) || doubt_of_pause_count(process) || doubt_of_work(process);
}

bool process_is_idle(const struct process_stats *process)
{
    bool is_idle = process->has_collections && !process_collection_total(process) &&
                   !process->pauses.count && !process->open_pauses.len && !process->phases.len &&
                   !process->modes.allocations.len && !process_is_incomplete(process) &&
                   !doubt_of_start(process);
    vec_each(counter, &process->counters)
        is_idle &= !counter->count;
    return is_idle;
}
