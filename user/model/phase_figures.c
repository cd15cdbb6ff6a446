#include "model/phase_figures.h"

#include <math.h>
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
    return coverage_of(process, process->modes.hot_coverage,
                       types_have_garbage(process) ? process->covered.by_phases
                                                   : process->covered.by_counters);
}

bool process_has_disarmed_probes(const struct process_stats *process)
{
    bool any = doubt_of_absent_phases(process) == why_disarmed ||
               ((process->modes.allocations.len || process->modes.types.len) &&
                process->modes.hot_coverage < 1);
    vec_each(counter, &process->counters)
        any |= counter->coverage < 1;
    return any;
}

static struct self_figures self_of(const struct phase_stats *phase, const char *why)
{
    uint64_t unarmed_ns = MIN(phase->unarmed_ns, phase->self_ns);
    return (struct self_figures){
        figure_at_least(figure_exact((double)(phase->self_ns - unarmed_ns)),
                        unarmed_ns ? why_disarmed : why),
        figure_exact((double)unarmed_ns)};
}

struct self_figures phase_self(const struct process_stats *process, const struct phase_stats *phase)
{
    return self_of(phase, doubt_of_phase(process, phase));
}

struct phase_figures phase_figures(const struct process_stats *process,
                                   const struct phase_stats *phase)
{
    const struct histogram *spans = &phase->spans;
    const char *why = doubt_of_phase(process, phase);
    return (struct phase_figures){.count = figure_at_least(figure_exact((double)spans->count), why),
                                  .total_ns = figure_at_least(spans_total(spans), why),
                                  .p50_ns = spans_quantile(spans, 0.5),
                                  .p99_ns = spans_quantile(spans, 0.99),
                                  .longest_ns = figure_at_least(spans_quantile(spans, 1), why),
                                  .self = self_of(phase, why)};
}

struct named_figures phases_named(const struct process_stats *process, const string_vec *names)
{
    struct figure ns = {0}, longest_ns = {0}, whole_ns = process_timed_pauses_ns(process);
    double armed_ns = whole_ns.value;
    vec_each(phase, &process->phases) {
        if (phase->role != GCT_ROLE_PAUSE)
            continue;
        armed_ns -= (double)phase->unarmed_ns;
        if (!text_is_among(text_basename(phase->path), names))
            continue;
        /* One kind's row can be too short to time, and must not blur the sum. */
        const char *why = doubt_of_phase(process, phase);
        ns = figure_sum(ns, figure_at_least(figure_exact((double)phase->spans.total_ns), why));
        longest_ns =
            figure_max(longest_ns, figure_at_least(figure_exact((double)phase->spans.max_ns), why));
    }
    return (struct named_figures){figure_share(ns, whole_ns), longest_ns,
                                  armed_ns > 0 ? fmin(1, ns.value / armed_ns) : 0};
}

struct figure counter_calls(const struct process_stats *process,
                            const struct counter_stats *counter)
{
    return figure_at_least(figure_exact((double)counter->count),
                           doubt_of_counter(process, counter));
}

struct figure counter_per_collection(const struct process_stats *process,
                                     const struct counter_stats *counter)
{
    if (counter->coverage < 1)
        return figure_not_measured(why_disarmed);
    return figure_ratio(counter_calls(process, counter), process_collection_count(process));
}
