#include "model/phase_figures.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/process_figures.h"
#include "model/types.h"

static struct coverage coverage_of(const struct process_stats *process, double of_time,
                                   uint64_t covered)
{
    double collections = (double)process_collection_total(process);
    bool is_known = process->has_covered && collections > 0;
    return (struct coverage){of_time, is_known ? fmin(1, (double)covered / collections) : NAN};
}

struct coverage phase_coverage(const struct process_stats *process, const struct phase_stats *phase)
{
    return coverage_of(process, phase->coverage, process->covered.by_phases);
}

struct coverage counter_coverage(const struct process_stats *process,
                                 const struct counter_stats *counter)
{
    return coverage_of(process, counter->coverage, process->covered.by_counters);
}

/* Garbage is counted at a phase's probe, so it has the coverage of phases, not of counters. */
struct coverage hot_coverage(const struct process_stats *process)
{
    if (process->modes.allocations.len)
        return (struct coverage){process->modes.hot_coverage, NAN};
    return coverage_of(process, process->modes.hot_coverage,
                       types_have_garbage(process) ? process->covered.by_phases
                                                   : process->covered.by_counters);
}

bool process_has_disarmed_probes(const struct process_stats *process)
{
    bool any = process_has_estimates(process) || doubt_of_absent_phases(process) == why_disarmed ||
               ((process->modes.allocations.len || process->modes.types.len) &&
                process->modes.hot_coverage < 1);
    vec_each(counter, &process->counters)
        any |= counter->coverage < 1;
    return any;
}

bool phase_is_estimated(const struct process_stats *process, const struct phase_stats *phase)
{
    return process->has_unseen && (phase->coverage < 1 || phase->unarmed_ns ||
                                   phase->unseen.spans.count || phase->unseen.self_ns);
}

bool process_has_estimates(const struct process_stats *process)
{
    bool any = process->unseen.pauses || process->unseen.collections;
    vec_each(phase, &process->phases)
        any |= phase_is_estimated(process, phase);
    vec_each(counter, &process->counters)
        vec_each(row, &counter->kinds)
            any |= row->unseen_collections || row->ticks;
    return any;
}

struct histogram phase_spans(struct arena *arena, const struct phase_stats *phase)
{
    struct histogram spans = {0};
    if (!phase->unseen.spans.count)
        return phase->spans;
    histogram_merge(arena, &spans, &phase->spans);
    histogram_merge(arena, &spans, &phase->unseen.spans);
    return spans;
}

struct figure phase_whole_total(const struct phase_stats *phase)
{
    return spans_total(
        &(struct histogram){.count = phase->spans.count + phase->unseen.spans.count,
                            .total_ns = phase->spans.total_ns + phase->unseen.total_ns,
                            .probe_ns = phase->spans.probe_ns + phase->unseen.spans.probe_ns});
}

static struct self_figures self_of(const struct process_stats *process,
                                   const struct phase_stats *phase, const char *why)
{
    const struct unseen_phase *unseen = &phase->unseen;
    uint64_t unarmed_ns = MIN(phase->unarmed_ns, phase->self_ns);
    struct figure own_ns =
        figure_exact((double)(phase->self_ns - unarmed_ns) + (double)unseen->self_ns);
    if (!phase_is_estimated(process, phase))
        return (struct self_figures){figure_at_least(own_ns, unarmed_ns ? why_disarmed : why),
                                     figure_exact((double)unarmed_ns)};
    own_ns = figure_sampled(own_ns, (double)unseen->self_ns, (double)unseen->self_spread_ns,
                            unseen_own_probe_ns(unseen));
    return (struct self_figures){figure_at_least(own_ns, why),
                                 figure_exact((double)unseen->unexplained_ns)};
}

struct figure phase_own_ns(const struct process_stats *process, const struct phase_stats *phase)
{
    return self_of(process, phase, NULL).own_ns;
}

struct self_figures phase_self(const struct process_stats *process, const struct phase_stats *phase)
{
    return self_of(process, phase, doubt_of_phase(process, phase));
}

static void mark_estimates(struct phase_figures *figures, const struct phase_stats *phase)
{
    const struct unseen_phase *unseen = &phase->unseen;
    bool is_root = !strchr(phase->path, '/');
    const struct histogram *spans = &unseen->spans;
    double share = figures->count.value > 0 ? (double)spans->count / figures->count.value : 0;
    figures->count =
        figure_sampled(figures->count, (double)spans->count, (double)unseen->count_spread, 0);
    figures->total_ns = figure_sampled(figures->total_ns, (double)unseen->total_ns,
                                       (double)unseen->total_spread_ns, (double)spans->probe_ns);
    figures->p50_ns = figure_sampled(figures->p50_ns, share * figures->p50_ns.value, 0, 0);
    figures->p99_ns = figure_sampled(figures->p99_ns, share * figures->p99_ns.value, 0, 0);
    /* The sampler reports every long pause, but misses a phase that falls between two ticks. */
    if (unseen->has_sightings && !is_root)
        figures->count = figure_at_least(figure_exact(figures->count.value), why_sampled);
    figures->longest_ns = unseen->has_sightings ? figure_estimated(figures->longest_ns.value,
                                                                   TICK_ERROR_NS, why_sampled)
                                                : figure_at_least(figures->longest_ns, why_sampled);
}

struct phase_figures phase_figures(const struct process_stats *process,
                                   const struct phase_stats *phase)
{
    struct arena scratch = {0};
    struct histogram spans = phase_spans(&scratch, phase);
    const char *why = doubt_of_phase(process, phase);
    struct phase_figures figures = {.count = figure_exact((double)spans.count),
                                    .total_ns = phase_whole_total(phase),
                                    .p50_ns = spans_quantile(&spans, 0.5),
                                    .p99_ns = spans_quantile(&spans, 0.99),
                                    .longest_ns = spans_quantile(&spans, 1),
                                    .self = self_of(process, phase, why),
                                    .doubt = why};
    if (process->has_unseen && (phase->coverage < 1 || phase->unseen.spans.count))
        mark_estimates(&figures, phase);
    figures.count = figure_at_least(figures.count, why);
    figures.total_ns = figure_at_least(figures.total_ns, why);
    figures.longest_ns = figure_at_least(figures.longest_ns, why);
    arena_release(&scratch);
    return figures;
}

struct named_figures phases_named(const struct process_stats *process, const string_vec *names)
{
    struct figure ns = {0}, longest_ns = {0}, whole_ns = process_timed_pauses_ns(process);
    double armed_ns = whole_ns.value;
    vec_each(phase, &process->phases) {
        if (phase->role != GCT_ROLE_PAUSE)
            continue;
        armed_ns -= phase_self(process, phase).unarmed_ns.value;
        if (!text_is_among(text_basename(phase->path), names))
            continue;
        /* One kind's row can be too short to time, and must not blur the sum. */
        const char *why = doubt_of_phase(process, phase);
        const struct histogram *unseen = &phase->unseen.spans;
        struct figure own_ns =
            figure_exact((double)phase->spans.total_ns + (double)phase->unseen.total_ns);
        if (unseen->count)
            own_ns = figure_sampled(own_ns, (double)phase->unseen.total_ns,
                                    (double)phase->unseen.total_spread_ns, 0);
        ns = figure_sum(ns, figure_at_least(own_ns, why));
        longest_ns = figure_max(
            longest_ns,
            figure_at_least(figure_exact((double)MAX(phase->spans.max_ns, unseen->max_ns)), why));
    }
    return (struct named_figures){figure_share(ns, whole_ns), longest_ns,
                                  armed_ns > 0 ? fmin(1, ns.value / armed_ns) : 0};
}
