#include "compare/build.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "compare/verdicts.h"

/* One row's figures in each run of one side. */
struct series {
    struct observations total, count, each, self_ns;
};

static struct series series_of(struct arena *arena, const struct run_set *set,
                               const struct comparison_row *row)
{
    struct series series = {0};
    vec_each(run, &set->runs) {
        struct run_figure figure = run_figure_of(run, row->type, row->name);
        observations_add(arena, &series.total, figure.total);
        observations_add(arena, &series.count, figure.count);
        observations_add(arena, &series.self_ns, figure.self_ns);
        if (figure.count.value > 0)
            observations_add(arena, &series.each, figure_ratio(figure.total, figure.count));
    }
    return series;
}

static bool never_ran(const struct series *series, const struct comparison_row *row)
{
    return row->type == ROW_PHASE && !series->total.doubt && !series->each.values.len;
}

static void measure(struct comparison_row *row, const struct run_set *before,
                    const struct run_set *after)
{
    struct arena scratch = {0};
    struct series a = series_of(&scratch, before, row), b = series_of(&scratch, after, row);
    bool added = never_ran(&a, row), removed = never_ran(&b, row);
    row->caveat = change_caveat(&a.total, &b.total);
    row->has_spans = row->type == ROW_PHASE || row->type == ROW_PAUSES;
    row->is_time = row->has_spans || row->type == ROW_WALL;
    bool tested = !row->caveat && !added && !removed;
    row->total = change_of(&a.total, &b.total, tested);
    row->count = row->has_spans ? change_of(&a.count, &b.count, tested) : change_untested(NAN, NAN);
    row->each = change_of(&a.each, &b.each, tested);
    struct change self = change_of(&a.self_ns, &b.self_ns, false);
    bool has_self = row->type == ROW_PHASE && !a.self_ns.doubt && !b.self_ns.doubt;
    row->self_change_ns = has_self ? self.after - self.before : NAN;
    if (row->caveat == why_too_short)
        row->total = row->each = change_untested(NAN, NAN);
    if (added != removed) {
        row->total.verdict = added ? VERDICT_ONLY_AFTER : VERDICT_ONLY_BEFORE;
        *(added ? &row->total.before : &row->total.after) = NAN;
    }
    arena_release(&scratch);
}

static void add_rows(struct comparison *comparison, const struct run_set *set)
{
    vec_each(run, &set->runs)
        vec_each(figure, &run->figures)
            comparison_add_row(&comparison->arena, &comparison->rows, figure->type, figure->name);
}

static double mean_overhead(const struct run_set *set)
{
    double sum = 0;
    vec_each(run, &set->runs)
        sum += run->overhead_ns;
    return sum / (double)set->runs.len;
}

static void discount_overhead(struct comparison_row *wall, double overhead_change_ns)
{
    if (change_is_flagged(&wall->total) &&
        overhead_change_ns / (wall->total.after - wall->total.before) > 0.5) {
        wall->total.verdict = VERDICT_INCONCLUSIVE;
        wall->caveat = "the probes' own cost explains most of the change";
    }
}

static struct run_figure mean_figure(const struct run_set *set, const struct comparison_row *row)
{
    struct run_figure mean = {0};
    vec_each(run, &set->runs) {
        struct run_figure figure = run_figure_of(run, row->type, row->name);
        mean.total.value += figure.total.value / (double)set->runs.len;
        mean.probe_ns += figure.probe_ns / (double)set->runs.len;
        mean.unknown_probe_ns += figure.unknown_probe_ns / (double)set->runs.len;
    }
    return mean;
}

/*
 * Whether the change lies within the error of the probe time that was subtracted. That error
 * cancels only as far as both sides' probes cost the same. If only one side had its probe time
 * subtracted, the other side's total still includes its own.
 */
static bool probes_explain(const struct run_figure *a, const struct run_figure *b)
{
    double change = b->total.value - a->total.value,
           error = PROBE_ERROR * fabs(b->probe_ns - a->probe_ns);
    return change > -error - (b->probe_ns > 0 ? a->unknown_probe_ns : 0) &&
           change < error + (a->probe_ns > 0 ? b->unknown_probe_ns : 0);
}

static void discount_probes(struct comparison_row *row, const struct run_set *before,
                            const struct run_set *after)
{
    struct run_figure a = mean_figure(before, row), b = mean_figure(after, row);
    if (change_is_flagged(&row->total) && probes_explain(&a, &b)) {
        row->caveat = "a change in the probes' own cost could explain it";
        row->total.verdict = row->each.verdict = VERDICT_INCONCLUSIVE;
        row->driver = DRIVER_UNKNOWN;
    }
}

static double contribution(const struct comparison_row *row)
{
    double change =
        row->type == ROW_PHASE ? row->self_change_ns : row->total.after - row->total.before;
    return isnan(change) || row->caveat ? -1 : fabs(change);
}

static int by_contribution(const void *first, const void *second)
{
    const struct comparison_row *a = first, *b = second;
    return ORDER(a->type, b->type) ?: ORDER(contribution(b), contribution(a)) ?: text_order(a->name, b->name);
}

static struct verdict_summary summarise(const struct comparison *comparison, enum verdict verdict)
{
    struct verdict_summary summary = {0, NAN, NAN, NAN};
    double sum = 0;
    vec_each(row, &comparison->rows) {
        if (row->type != ROW_PHASE || row->total.verdict != verdict)
            continue;
        sum += row->total.ratio;
        summary.mean = sum / (double)++summary.count;
        summary.least = fmin(summary.least, row->total.ratio);
        summary.most = fmax(summary.most, row->total.ratio);
    }
    return summary;
}

static bool has_several_samples(const struct comparison_side *side)
{
    return side->runs > 1 || side->batches;
}

static void add_notes(struct comparison *comparison)
{
    bool withheld = false, noisy = false;
    vec_each(row, &comparison->rows) {
        withheld |= row->caveat != NULL;
        noisy |= !row->caveat && row->total.verdict == VERDICT_INCONCLUSIVE;
    }
    if (comparison_is_of_single_runs(comparison))
        vec_push(&comparison->arena, &comparison->notes,
                 has_several_samples(&comparison->before) && has_several_samples(&comparison->after)
                     ? "Stretches of one run do not show how two starts of the same program differ."
                     : "One run cannot tell a change from noise. Use gctrace bench 'A' 'B', give "
                       "gctrace diff two folders with one recording for each run, or record a "
                       "service with -d 60 -i 1 -o FILE.jsonl.");
    else if (noisy)
        vec_push(&comparison->arena, &comparison->notes,
                 "Inconclusive rows need more runs: four times as many halve an interval.");
    if (withheld)
        vec_push(&comparison->arena, &comparison->notes,
                 "Incomplete figures get no verdict. Record with --max-overhead none, and compare "
                 "times without --count; gctrace report on a run names its missing sites.");
}

void comparison_build(struct comparison *comparison, const struct run_set *before,
                      const struct run_set *after)
{
    struct arena *arena = &comparison->arena;
    comparison->before =
        (struct comparison_side){arena_strdup(arena, before->label), before->runs.len, 0};
    comparison->after =
        (struct comparison_side){arena_strdup(arena, after->label), after->runs.len, 0};
    comparison_add_rates(comparison, &before->rates, &after->rates);
    add_rows(comparison, before);
    add_rows(comparison, after);
    vec_each(row, &comparison->rows)
        measure(row, before, after);
    comparison_judge(arena, &comparison->rows);
    if (before->untraced || after->untraced)
        vec_push(arena, &comparison->notes,
                 arena_printf(arena,
                              "Processes with a known runtime were not traced: %s before and %s "
                              "after, in all runs. If too many ran at once, raise --max-targets.",
                              human_count(before->untraced).text,
                              human_count(after->untraced).text));
    add_notes(comparison);
    vec_each(row, &comparison->rows)
        if (row->type == ROW_WALL)
            discount_overhead(row, mean_overhead(after) - mean_overhead(before));
        else if (row->has_spans && !row->caveat)
            discount_probes(row, before, after);
    vec_sort(&comparison->rows, by_contribution);
    comparison->regressions = summarise(comparison, VERDICT_SLOWER);
    comparison->improvements = summarise(comparison, VERDICT_FASTER);
}

const struct comparison_row *comparison_worst_above(const struct comparison *comparison,
                                                    double fraction)
{
    const struct comparison_row *worst = NULL;
    vec_each(row, &comparison->rows) {
        double ratio = isnan(row->total.ratio) ? INFINITY : row->total.ratio;
        if (row->is_time && row->total.verdict == VERDICT_SLOWER && ratio > fraction) {
            worst = row;
            fraction = ratio;
        }
    }
    return worst;
}
