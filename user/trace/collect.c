#include "trace/collect.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/process_figures.h"
#include "trace/evidence.h"
#include "trace/gaps.h"
#include "trace/open_pauses.h"
#include "trace/target_rows.h"
#include "trace/target_unseen.h"

/* Collections that were counted and never timed matter if they can be this share of the pauses. */
#define UNTIMED_SHARE 0.05

struct collecting {
    struct arena *arena; /* the snapshot's */
    const struct target *target;
    struct process_stats *process;
    double coverage[GCT_GATES];
};

static struct phase_stats *phase_of(const struct collecting *collecting,
                                    const struct row_name *name)
{
    struct phase_stats *phase =
        process_phase(collecting->arena, collecting->process, name->text, name->kind);
    phase->role = name->role;
    phase->coverage = collecting->coverage[name->gate];
    return phase;
}

static void add_pauses(const struct collecting *collecting, const struct row_name *name,
                       const struct histogram *spans)
{
    struct arena *arena = collecting->arena;
    struct process_stats *process = collecting->process;
    struct pause_kind *row = NULL;
    vec_each(known, &process->pause_kinds)
        row = text_equal(known->kind, name->kind) && text_equal(known->cause, name->text) ? known
                                                                                          : row;
    if (!row)
        row = vec_push(
            arena, &process->pause_kinds,
            {.kind = arena_strdup(arena, name->kind), .cause = arena_strdup(arena, name->text)});
    histogram_merge(arena, &process->pauses, spans);
    histogram_merge(arena, &row->spans, spans);
}

static struct kind_calls *calls_of(const struct collecting *collecting, const char *counter,
                                   const char *kind)
{
    return counter_kind(collecting->arena,
                        process_counter(collecting->arena, collecting->process, counter), kind);
}

static void add_row(const struct collecting *collecting, const struct row *row)
{
    struct arena *arena = collecting->arena;
    struct process_stats *process = collecting->process;
    const struct row_name *name = &row->name;
    const struct histogram *spans = &row->amounts.spans;
    if (name->type == GCT_CELL_DISTORTED) {
        process->distorted.collections += spans->count;
    } else if (name->type == GCT_CELL_COLLECTION) {
        process_collections(arena, process, name->kind, name->text)->count += spans->count;
    } else if (row->is_distorted) {
        if (name->type == GCT_CELL_PAUSE)
            histogram_merge(arena, &process->distorted.pauses, spans);
        else if (!strchr(name->text, '/'))
            histogram_merge(arena, &process->distorted.roots, spans);
    } else if (name->type == GCT_CELL_PHASE) {
        struct phase_stats *phase = phase_of(collecting, name);
        phase->self_ns += row->amounts.self_ns;
        phase->unarmed_ns += row->is_unarmed ? row->amounts.self_ns : 0;
        histogram_merge(arena, &phase->spans, spans);
    } else if (name->type == GCT_CELL_PAUSE) {
        add_pauses(collecting, name, spans);
    } else if (name->type == GCT_CELL_GAUGE) {
        vec_push(arena, &process->gauges, {arena_strdup(arena, name->text), spans->count});
    } else if (name->type == GCT_CELL_COUNTER) {
        process_counter(arena, process, name->text)->count += spans->count;
    } else if (name->type == GCT_CELL_CALLS) {
        struct kind_calls *calls = calls_of(collecting, name->text, name->kind);
        calls->collections += spans->count;
        calls->calls += spans->total_ns;
    }
}

/* The doubt of a window is the same for all that it stands for, and does not average out. */
static uint64_t spread_of(const struct estimate *row, double variance, uint64_t unseen)
{
    double doubt = row->doubtful_count / (double)MAX(row->unseen.spans.count, 1);
    return (uint64_t)ceil(hypot(sqrt(variance), doubt * (double)unseen / SPREADS_IN_AN_ERROR));
}

/* Rows of different kinds come from the same windows, so their spreads are simply added. */
static void add_estimate(const struct collecting *collecting, const struct estimate *row)
{
    struct process_stats *process = collecting->process;
    struct unseen_stats *unseen = &process->unseen;
    const struct row_name *name = &row->name;
    const struct histogram *spans = &row->unseen.spans;
    uint64_t count_spread = spread_of(row, row->count_variance, spans->count),
             total_spread = spread_of(row, row->total_variance, spans->total_ns);
    if (name->type == GCT_CELL_PHASE) {
        struct phase_stats *phase = phase_of(collecting, name);
        phase->unseen = (struct unseen_phase){
            .total_ns = row->unseen_ns,
            .self_ns = row->unseen.self_ns,
            .unexplained_ns = row->unfilled_ns,
            .count_spread = count_spread,
            .total_spread_ns = total_spread,
            .self_spread_ns = spread_of(row, row->self_variance, row->unseen.self_ns),
            .has_sightings = row->has_sightings};
        histogram_merge(collecting->arena, &phase->unseen.spans, spans);
    } else if (name->type == GCT_CELL_PAUSE) {
        add_pauses(collecting, name, spans);
        unseen->pauses += spans->count;
        unseen->pauses_spread += count_spread;
        unseen->paused_ns += spans->total_ns;
        unseen->paused_spread_ns += total_spread;
        unseen->probe_ns += spans->probe_ns;
    } else if (name->type == GCT_CELL_COLLECTION) {
        process_collections(collecting->arena, process, name->kind, name->text)->count +=
            spans->count;
        unseen->collections += row->scaled_count;
        unseen->collections_spread += count_spread;
    } else if (name->type == GCT_CELL_CALLS) {
        struct kind_calls *calls = calls_of(collecting, name->text, name->kind);
        calls->unseen_collections = spans->count;
        calls->unseen_calls = spans->total_ns;
        calls->calls_spread = total_spread;
    }
}

static void add_estimates(const struct collecting *collecting, const struct unseen *unseen)
{
    struct process_stats *process = collecting->process;
    process->has_unseen = true;
    vec_each(row, &unseen->estimates.rows)
        if ((*row)->unseen.spans.count || (*row)->unseen.self_ns || (*row)->unfilled_ns ||
            (*row)->count_variance > 0)
            add_estimate(collecting, *row);
    process->unseen.collections += unseen->guessed;
    process->unseen.collections_spread +=
        (uint64_t)ceil((double)unseen->guessed / SPREADS_IN_AN_ERROR);
    process->unseen.may_miss_long_pauses = unseen->may_miss_long_pauses;
    double untimed = estimates_untimed(&unseen->estimates);
    if (untimed * UNSEEN_PAUSE_NS / 2 > UNTIMED_SHARE * (double)process->pauses.total_ns &&
        process->has_pauses)
        process_add_gap(collecting->arena, process, "pauses",
                        "the runtime counted collections of a kind that no probe has timed yet",
                        LACKS_PAUSES);
}

/* Every counter that is filed by collection gets a row for each kind, counted or not. */
static void add_kinds_of_calls(const struct collecting *collecting, const row_vec *rows)
{
    const struct target *target = collecting->target;
    const __u32 *labels = target->shared->calls.labels;
    for (size_t i = 0; i < GCT_COUNTED_SITES && labels[i]; i++) {
        const char *name = labels_text(&target->engine->labels, labels[i]);
        vec_each(collections, &collecting->process->collections)
            calls_of(collecting, name, collections->kind);
        vec_each(row, rows)
            if (row->name.type == GCT_CELL_CUT)
                calls_of(collecting, name, row->name.kind)->too_long += row->amounts.spans.count;
        for (size_t k = 0; target->unseen && k < target->unseen->weights.len; k++) {
            const struct kind_weights *sum = &target->unseen->weights.at[k];
            struct kind_calls *calls = calls_of(collecting, name, sum->kind);
            calls->ticks = sum->weights.ticks;
            for (size_t place = 0; place < GCT_COUNTED_SITES; place++)
                calls->own_ticks += sum->weights.counters[place].label == labels[i]
                                        ? sum->weights.counters[place].ticks
                                        : 0;
        }
    }
}

/* A pause stops every thread, whichever runs it, unless each has a heap of its own. */
static void count_sharing_threads(struct process_stats *process, const struct gct_target *shared)
{
    vec_each(row, &process->roles) {
        double busiest_ns = (double)shared->busiest_ns[row->role], seen_ns = 0;
        vec_each(phase, &process->phases)
            seen_ns += phase->role == row->role ? (double)phase->self_ns : 0;
        if (row->role == GCT_ROLE_PAUSE)
            seen_ns = (double)(process->pauses.total_ns - process->unseen.paused_ns);
        if (busiest_ns > 0 && (row->role != GCT_ROLE_PAUSE || shared->heap.threads > 1))
            row->threads = seen_ns / busiest_ns;
    }
}

void collect_target(struct snapshot *snapshot, const struct target *target, uint64_t now)
{
    struct arena *arena = &snapshot->arena, scratch = {0};
    const struct gct_target *shared = target->shared;
    struct process_stats labels = {.labels = target_labels(target)};
    struct process_stats *process =
        vec_push(arena, &snapshot->processes, process_since(arena, &labels, NULL));
    process->duration_ns = target_traced_ns(target, now);
    process->overhead = budget_totals(shared);
    for (size_t i = 0; i < GCT_LOSSES; i++)
        process->lost[i] = shared->lost[i];
    vec_each(mapped, &target->program.mapped) {
        process->has_collections |= mapped->plan->has_collections;
        process->has_pauses |= mapped->plan->has_pauses;
    }

    struct collecting collecting = {.arena = arena, .target = target, .process = process};
    each_gate(gate, GCT_ALL_GATES)
        collecting.coverage[gate] = target_coverage(target, gate, now);
    process->has_covered = process->has_collections;
    process->covered =
        (struct covered){shared->covered[GCT_TIER_PHASES], shared->covered[GCT_TIER_COUNTERS]};
    process->modes.hot_coverage = collecting.coverage[GCT_HOT_GATE];
    const struct gct_figures figures = shared->figures;
    row_vec rows = target_rows(&scratch, target);
    vec_each(row, &rows)
        add_row(&collecting, row);
    if (target->unseen)
        add_estimates(&collecting, target->unseen);
    add_kinds_of_calls(&collecting, &rows);
    /* After the rows, so that a pause which ends just now is not both counted and still open. */
    process->has_open_pauses = process->has_pauses;
    process->open_pauses = open_pauses_of(arena, target, now);
    process->earlier_pauses = earlier_pause_ended(arena, target);
    evidence_describe(arena, process, target, figures);
    gaps_describe(arena, process, target, collecting.coverage);
    count_sharing_threads(process, shared);
    arena_release(&scratch);
}

void collect_partial_modes(struct snapshot *snapshot, const struct target *target)
{
    struct process_stats *process = &snapshot->processes.at[snapshot->processes.len - 1];
    struct events *events = &process->events;
    if (!process->unseen.pauses)
        return;
    if (events->recorded &&
        (process->unseen.may_miss_long_pauses || events->min_pause_ns < UNSEEN_PAUSE_NS))
        events->complete_until_ns =
            MIN(events->complete_until_ns, gained(target->unseen->first_at, target->began));
    if (process->modes.stacks.len || process->modes.samples.len)
        process_add_gap(&snapshot->arena, process,
                        process->modes.stacks.len ? "--stacks" : "--sample",
                        "it has only the pauses that began while their probes were armed: use "
                        "--max-overhead none for all",
                        0);
}
