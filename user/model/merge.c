#include "model/merge.h"

#include "base/text.h"

static double weighted(double a, uint64_t a_ns, double b, uint64_t b_ns)
{
    /* Working on the gaps keeps full coverage at exactly 1. */
    return a_ns + b_ns
               ? 1 - ((1 - a) * (double)a_ns + (1 - b) * (double)b_ns) / (double)(a_ns + b_ns)
               : b;
}

static void merge_gauge(struct arena *arena, struct process_stats *into, const struct gauge *gauge)
{
    vec_each(known, &into->gauges) {
        if (text_equal(known->name, gauge->name)) {
            known->value = gauge->value;
            return;
        }
    }
    vec_push(arena, &into->gauges, {arena_strdup(arena, gauge->name), gauge->value});
}

static void merge_missing(struct arena *arena, struct process_stats *into,
                          const struct missing_site *site)
{
    vec_each(known, &into->missing)
        if (text_equal(known->name, site->name))
            return;
    vec_push(arena, &into->missing,
             {arena_strdup(arena, site->name), arena_strdup(arena, site->reason)});
}

void process_merge(struct arena *arena, struct process_stats *into,
                   const struct process_stats *from)
{
    vec_each(row, &from->collections)
        process_collections(arena, into, row->kind, row->cause)->count += row->count;
    vec_each(phase, &from->phases) {
        struct phase_stats *sum = process_phase(arena, into, phase->path, phase->kind);
        sum->coverage = weighted(sum->coverage, sum->spans.count ? into->duration_ns : 0,
                                 phase->coverage, from->duration_ns);
        sum->role = phase->role;
        sum->self_ns += phase->self_ns;
        sum->unarmed_ns += phase->unarmed_ns;
        histogram_merge(arena, &sum->spans, &phase->spans);
    }
    vec_each(counter, &from->counters) {
        struct counter_stats *sum = process_counter(arena, into, counter->name);
        sum->coverage =
            weighted(sum->coverage, into->duration_ns, counter->coverage, from->duration_ns);
        sum->count += counter->count;
        sum->lower_bound |= counter->lower_bound;
    }
    vec_each(gauge, &from->gauges)
        merge_gauge(arena, into, gauge);
    vec_each(site, &from->missing)
        merge_missing(arena, into, site);
    histogram_merge(arena, &into->pauses, &from->pauses);
    histogram_merge(arena, &into->distorted.pauses, &from->distorted.pauses);
    histogram_merge(arena, &into->distorted.roots, &from->distorted.roots);
    into->distorted.collections += from->distorted.collections;
    into->has_collections |= from->has_collections;
    into->has_pauses |= from->has_pauses;
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        into->lost[loss] += from->lost[loss];
    into->hits += from->hits;
    into->overhead_ns += from->overhead_ns;
    into->duration_ns += from->duration_ns;
}
