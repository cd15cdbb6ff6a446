#include "trace/collect.h"

#include <string.h>

#include "base/text.h"
#include "model/process_figures.h"
#include "trace/evidence.h"
#include "trace/gaps.h"
#include "trace/open_pauses.h"

struct known_row {
    struct gct_cell_name name;
    size_t index;
};

struct collecting {
    struct arena *arena; /* the snapshot's */
    struct arena scratch;
    const struct target *target;
    struct process_stats *process;
    double coverage[GCT_TIERS];
    VEC(struct known_row) rows;
};

static void add_spans(struct arena *arena, struct histogram *histogram, const struct gct_cell *cell)
{
    struct bucket buckets[GCT_OCTAVE_SLOTS];
    struct histogram octave = {.buckets.at = buckets};
    for (uint32_t i = 0; i < GCT_OCTAVE_SLOTS; i++) {
        uint64_t count = __atomic_load_n(&cell->slots[i], __ATOMIC_RELAXED);
        if (count)
            buckets[octave.buckets.len++] =
                (struct bucket){cell->name.key.octave * GCT_OCTAVE_SLOTS + i, count};
    }
    octave.total_ns = cell->total;
    octave.probe_ns = cell->probe;
    octave.max_ns = cell->max;
    histogram_reconcile(&octave);
    histogram_merge(arena, histogram, &octave);
}

static bool same_row(const struct gct_cell_name *a, const struct gct_cell_name *b)
{
    return a->key.kind == b->key.kind && a->key.depth == b->key.depth &&
           memcmp(a->path, b->path, a->key.depth * sizeof(*a->path)) == 0;
}

static const char *text_of(struct collecting *collecting, uint32_t label)
{
    return target_label_text(&collecting->scratch, collecting->target, label);
}

/* A row has several cells, and its path is spelled out only for the first. */
static struct phase_stats *row_of(struct collecting *collecting, const struct gct_cell *cell)
{
    struct process_stats *process = collecting->process;
    vec_each(row, &collecting->rows)
        if (same_row(&row->name, &cell->name))
            return &process->phases.at[row->index];
    const char *path = target_path(&collecting->scratch, collecting->target, cell->name.path,
                                   cell->name.key.depth);
    struct phase_stats *phase =
        process_phase(collecting->arena, process, path, text_of(collecting, cell->name.key.kind));
    vec_push(&collecting->scratch, &collecting->rows,
             {cell->name, (size_t)(phase - process->phases.at)});
    return phase;
}

/* The cell is read once, so that the kinds add up to the whole even while it grows. */
static void add_pauses(struct collecting *collecting, const struct gct_cell *cell, const char *kind)
{
    struct arena *arena = collecting->arena;
    struct process_stats *process = collecting->process;
    const char *cause = text_of(collecting, cell->name.path[0]);
    struct pause_kind *row = NULL;
    vec_each(known, &process->pause_kinds)
        row = text_equal(known->kind, kind) && text_equal(known->cause, cause) ? known : row;
    if (!row)
        row = vec_push(arena, &process->pause_kinds,
                       {.kind = arena_strdup(arena, kind), .cause = arena_strdup(arena, cause)});
    const struct gct_cell copy = *cell;
    add_spans(arena, &process->pauses, &copy);
    add_spans(arena, &row->spans, &copy);
}

static void add_cell(struct collecting *collecting, const struct gct_cell *cell)
{
    struct arena *arena = collecting->arena;
    struct process_stats *process = collecting->process;
    const char *kind = text_of(collecting, cell->name.key.kind);
    if (cell->name.key.type == GCT_CELL_DISTORTED) {
        process->distorted.collections += cell->total;
    } else if (cell->name.key.distorted) {
        if (cell->name.key.type == GCT_CELL_PAUSE)
            add_spans(arena, &process->distorted.pauses, cell);
        else if (cell->name.key.depth == 1)
            add_spans(arena, &process->distorted.roots, cell);
    } else if (cell->name.key.type == GCT_CELL_PHASE) {
        struct phase_stats *phase = row_of(collecting, cell);
        phase->role = cell->name.key.role < GCT_ROLES ? cell->name.key.role : GCT_ROLE_NONE;
        phase->coverage = collecting->coverage[cell->name.key.tier % GCT_TIERS];
        /* Read once, so that the difference of the two sums never falls. */
        uint64_t self_ns = gained(cell->total, cell->children);
        phase->self_ns += self_ns;
        phase->unarmed_ns += cell->name.key.unarmed ? self_ns : 0;
        add_spans(arena, &phase->spans, cell);
    } else if (cell->name.key.type == GCT_CELL_PAUSE) {
        add_pauses(collecting, cell, kind);
    } else if (cell->name.key.type == GCT_CELL_COLLECTION) {
        process_collections(arena, process, kind, text_of(collecting, cell->name.path[0]))->count +=
            cell->total;
    } else if (cell->name.key.type == GCT_CELL_GAUGE) {
        vec_push(arena, &process->gauges,
                 {arena_strdup(arena, text_of(collecting, cell->name.path[0])), cell->total});
    } else if (cell->name.key.type == GCT_CELL_COUNTER) {
        process_counter(arena, process, text_of(collecting, cell->name.path[0]))->count +=
            cell->total;
    }
}

/* A pause stops every thread, whichever runs it, unless each has a heap of its own. */
static void count_sharing_threads(struct process_stats *process, const struct gct_target *shared)
{
    vec_each(row, &process->roles) {
        double busiest_ns = (double)shared->busiest_ns[row->role];
        if (busiest_ns > 0 && (row->role != GCT_ROLE_PAUSE || shared->heap.threads > 1))
            row->threads = process_role(process, row->role).ns.value / busiest_ns;
    }
}

void collect_target(struct snapshot *snapshot, const struct target *target, const cell_vec *cells,
                    uint64_t now)
{
    struct arena *arena = &snapshot->arena;

    struct process_stats labels = {.labels = target_labels(target)};
    struct process_stats *process =
        vec_push(arena, &snapshot->processes, process_since(arena, &labels, NULL));
    process->duration_ns = target_traced_ns(target, now);
    process->overhead = budget_totals(target->shared);
    for (size_t i = 0; i < GCT_LOSSES; i++)
        process->lost[i] = target->shared->lost[i];
    vec_each(mapped, &target->program.mapped) {
        process->has_collections |= mapped->plan->has_collections;
        process->has_pauses |= mapped->plan->has_pauses;
    }

    struct collecting collecting = {.arena = arena, .target = target, .process = process};
    for (enum gct_tier tier = 0; tier < GCT_TIERS; tier++)
        collecting.coverage[tier] = target_coverage(target, tier, now);
    process->has_covered = process->has_collections;
    process->covered = (struct covered){target->shared->gates[GCT_TIER_PHASES].covered,
                                        target->shared->gates[GCT_TIER_COUNTERS].covered};
    process->modes.hot_coverage = collecting.coverage[GCT_TIER_COUNTERS];
    const struct gct_figures figures = target->shared->figures;
    size_t low = 0;
    for (size_t high = cells->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (cells->at[middle].serial < target->shared->serial)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < cells->len && cells->at[low].serial == target->shared->serial; low++)
        add_cell(&collecting, cells->at[low].shared);
    /* After the cells, so that a pause which ends just now is not both counted and still open. */
    process->has_open_pauses = process->has_pauses;
    process->open_pauses = open_pauses_of(arena, target, now);
    process->earlier_pauses = earlier_pause_ended(arena, target);
    evidence_describe(arena, process, target, &figures);
    gaps_describe(arena, process, target, collecting.coverage);
    count_sharing_threads(process, target->shared);
    arena_release(&collecting.scratch);
}
