#include "model/comparison_rates.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "model/comparison_build.h"
#include "model/merge.h"
#include "model/statistics.h"

/* Batches count as independent if each is this many times longer than the figures' memory. */
#define BATCH_PER_MEMORY 2

void rate_set_add(struct rate_set *set, const struct snapshot *snapshot)
{
    struct arena *arena = &set->arena;
    struct process_stats *sum =
        vec_push(arena, snapshot->is_interval ? &set->intervals : &set->runs, {0});
    vec_each(process, &snapshot->processes) {
        if (!process->has_pauses)
            continue;
        struct process_stats pauses = {.duration_ns = process->duration_ns,
                                       .has_pauses = true,
                                       .pauses_lower_bound = process->pauses_lower_bound ||
                                                             snapshot->untraced ||
                                                             process->distorted.pauses.count,
                                       .pauses = process->pauses,
                                       .pause_kinds = process->pause_kinds};
        process_merge(arena, sum, &pauses);
        set->is_assessed |= process->assessment.outlook > OUTLOOK_UNSURE;
        vec_each(finding, &process->assessment.findings)
            set->findings |= 1U << finding->id;
    }
}

/* Whole nanoseconds; NAN where there is no such figure. */
static double figure_of(const struct process_stats *process, const struct comparison_row *row)
{
    const struct histogram *pauses = &process->pauses;
    if (!process->has_pauses || !process->duration_ns)
        return NAN;
    if (row->type == ROW_P99)
        return pauses->count ? (double)histogram_quantile(pauses, 0.99) : 0;
    if (row->type == ROW_LONGEST)
        return (double)pauses->max_ns;
    if (row->type == ROW_KIND && pauses->count && !process->pause_kinds.len)
        return NAN;
    double ns = row->type == ROW_SHARE ? (double)pauses->total_ns : 0;
    vec_each(kind, &process->pause_kinds)
        if (row->type == ROW_KIND && text_equal(kind->kind, row->name))
            ns += (double)kind->spans.total_ns;
    return round(ns * NS_PER_S / (double)process->duration_ns);
}

static double_vec figures_of(struct arena *arena, const process_vec *parts,
                             const struct comparison_row *row)
{
    double_vec figures = {0};
    vec_each(part, parts)
        if (!isnan(figure_of(part, row)))
            vec_push(arena, &figures, figure_of(part, row));
    return figures;
}

/* Runs if there are several, or else stretches of the one run if it has intervals enough. */
static process_vec observations_of(struct arena *arena, const struct rate_set *set)
{
    const process_vec *intervals = &set->intervals;
    process_vec batches = {0};
    if (set->runs.len > 1 || intervals->len < RATE_LEAST_INTERVALS)
        return set->runs;
    for (size_t i = 0; i < intervals->len; i++) {
        if (i * RATE_BATCHES / intervals->len == batches.len)
            vec_push(arena, &batches, {0});
        process_merge(arena, &batches.at[batches.len - 1], &intervals->at[i]);
    }
    return batches;
}

static bool drifts(struct arena *arena, const struct rate_set *set,
                   const struct comparison_row *row)
{
    if (set->runs.len > 1 || set->intervals.len < RATE_LEAST_INTERVALS)
        return false;
    double_vec figures = figures_of(arena, &set->intervals, row);
    return BATCH_PER_MEMORY * memory_of(&figures) > (double)figures.len / RATE_BATCHES;
}

static bool is_partial(const process_vec *parts)
{
    vec_each(part, parts)
        if (part->pauses_lower_bound)
            return true;
    return false;
}

static void add_kinds(struct comparison *comparison, const struct rate_set *set)
{
    vec_each(run, &set->runs) {
        vec_each(kind, &run->pause_kinds) {
            bool known = !kind->kind;
            vec_each(row, &comparison->rates)
                known |= row->type == ROW_KIND && text_equal(row->name, kind->kind);
            if (!known)
                vec_push(&comparison->arena, &comparison->rates,
                         {.type = ROW_KIND, .name = arena_strdup(&comparison->arena, kind->kind)});
        }
    }
}

static void compare_findings(struct comparison *comparison, const struct rate_set *before,
                             const struct rate_set *after)
{
    comparison->has_findings = before->is_assessed && after->is_assessed;
    for (size_t id = 0; comparison->has_findings && id < FINDING_IDS; id++) {
        bool was = before->findings >> id & 1, is = after->findings >> id & 1;
        if (was || is)
            vec_push(&comparison->arena,
                     !is   ? &comparison->went
                     : was ? &comparison->stayed
                           : &comparison->came,
                     finding_names[id]);
    }
}

void comparison_add_rates(struct comparison *comparison, const struct rate_set *before,
                          const struct rate_set *after)
{
    struct arena *arena = &comparison->arena, scratch = {0};
    process_vec first = observations_of(&scratch, before),
                second = observations_of(&scratch, after);
    compare_findings(comparison, before, after);
    comparison->before.batches = first.at == before->runs.at ? 0 : first.len;
    comparison->after.batches = second.at == after->runs.at ? 0 : second.len;
    if (first.len && second.len && first.at->has_pauses && second.at->has_pauses) {
        vec_push(arena, &comparison->rates, {.type = ROW_SHARE, .name = "paused, per second"});
        vec_push(arena, &comparison->rates, {.type = ROW_P99, .name = "p99 of pauses"});
        vec_push(arena, &comparison->rates, {.type = ROW_LONGEST, .name = "longest pause"});
        add_kinds(comparison, before);
        add_kinds(comparison, after);
    }
    vec_each(row, &comparison->rates) {
        double_vec a = figures_of(&scratch, &first, row), b = figures_of(&scratch, &second, row);
        if (is_partial(&first) || is_partial(&second))
            row->caveat = "some pauses were not seen, or were distorted";
        else if (drifts(&scratch, before, row) || drifts(&scratch, after, row))
            row->caveat = "it drifts too slowly for a recording of this length";
        comparison_measure_total(row, &a, &b);
    }
    comparison_judge(arena, &comparison->rates);
    arena_release(&scratch);
}
