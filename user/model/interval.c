/* The difference between two snapshots of one trace. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/rows.h"

/* One process at two times, and the difference that is being filled in. */
struct change {
    struct arena *arena;
    struct process_stats *gain;
    const struct process_stats *now, *earlier;
};

static double coverage_since(const struct change *change, double now, double earlier)
{
    if (!change->gain->duration_ns)
        return now;
    /* Working on the gaps keeps full coverage at exactly 1. */
    double unarmed_ns = (1 - now) * (double)change->now->duration_ns -
                        (1 - earlier) * (double)change->earlier->duration_ns;
    return fmin(1, fmax(0, 1 - unarmed_ns / (double)change->gain->duration_ns));
}

static void collections_since(const struct change *change)
{
    vec_each(now, &change->now->collections) {
        const struct collection_count *old =
            find_collections(change->earlier, now->kind, now->cause);
        uint64_t count = gained(now->count, old ? old->count : 0);
        if (count)
            process_collections(change->arena, change->gain, now->kind, now->cause)->count = count;
    }
}

static void phases_since(const struct change *change)
{
    vec_each(now, &change->now->phases) {
        const struct phase_stats unseen = {.coverage = now->coverage};
        const struct phase_stats *old = find_phase(change->earlier, now->path, now->kind);
        old = old ? old : &unseen;
        struct histogram spans = histogram_since(change->arena, &now->spans, &old->spans);
        if (!spans.count)
            continue;
        struct phase_stats *row = process_phase(change->arena, change->gain, now->path, now->kind);
        row->role = now->role;
        row->coverage = coverage_since(change, now->coverage, old->coverage);
        row->self_ns = gained(now->self_ns, old->self_ns);
        row->unarmed_ns = gained(now->unarmed_ns, old->unarmed_ns);
        row->spans = spans;
    }
}

static void counters_since(const struct change *change)
{
    vec_each(now, &change->now->counters) {
        const struct counter_stats *old = find_counter(change->earlier, now->name);
        struct counter_stats *row = process_counter(change->arena, change->gain, now->name);
        row->count = gained(now->count, old ? old->count : 0);
        row->coverage = coverage_since(change, now->coverage, old ? old->coverage : now->coverage);
        row->lower_bound = now->lower_bound;
    }
}

typedef int comparison(const void *, const void *);

/* A sorted copy of rows, of which a mode can have thousands. */
struct index {
    void *rows;
    size_t len, size;
    comparison *order;
};

static struct index index_rows(struct arena *arena, const void *rows, size_t len, size_t size,
                               comparison *order)
{
    struct index index = {arena_alloc(arena, len + 1, size), len, size, order};
    if (len)
        memcpy(index.rows, rows, len * size);
    vec_qsort(index.rows, len, size, order);
    return index;
}

#define index_of(arena, vec, order) \
    index_rows(arena, (vec)->at, (vec)->len, sizeof(*(vec)->at), order)

/* Returns a zeroed row if there is none like this one. */
static const void *index_find(const struct index *index, const void *row)
{
    const void *found = bsearch(row, index->rows, index->len, index->size, index->order);
    return found ? found : (const char *)index->rows + index->len * index->size;
}

static int frame_order(struct source_frame a, struct source_frame b)
{
    int order = text_order(a.file, b.file);
    order = order ? order : ORDER(a.line, b.line);
    return order ? order : text_order(a.function, b.function);
}

static int by_source(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return frame_order((struct source_frame){a->function, a->file, a->line},
                       (struct source_frame){b->function, b->file, b->line});
}

static int by_bytes(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    int order = ORDER(b->allocated_bytes + b->grown_bytes, a->allocated_bytes + a->grown_bytes);
    return order ? order : by_source(a, b);
}

static void allocations_since(const struct change *change)
{
    struct arena *arena = change->arena;
    struct index earlier = index_of(arena, &change->earlier->allocations, by_source);
    vec_each(now, &change->now->allocations) {
        const struct allocation *old = index_find(&earlier, now);
        if (now->count <= old->count && now->grown_bytes <= old->grown_bytes)
            continue;
        vec_push(arena, &change->gain->allocations,
                 {.file = arena_strdup(arena, now->file),
                  .line = now->line,
                  .function = arena_strdup(arena, now->function),
                  .count = gained(now->count, old->count),
                  .requested_bytes = gained(now->requested_bytes, old->requested_bytes),
                  .allocated_bytes = gained(now->allocated_bytes, old->allocated_bytes),
                  .grown_bytes = gained(now->grown_bytes, old->grown_bytes)});
    }
    vec_sort(&change->gain->allocations, by_bytes);
    arena_drop(arena, earlier.rows);
}

static uint64_t objects(const struct type_stats *type)
{
    return type->promoted + type->freed_young + type->freed_aged + type->freed_old;
}

static int by_name(const void *left, const void *right)
{
    const struct type_stats *a = left, *b = right;
    return text_order(a->name, b->name);
}

static int by_objects(const void *a, const void *b)
{
    int order = ORDER(objects(b), objects(a));
    return order ? order : by_name(a, b);
}

static void types_since(const struct change *change)
{
    struct arena *arena = change->arena;
    struct index earlier = index_of(arena, &change->earlier->types, by_name);
    vec_each(now, &change->now->types) {
        const struct type_stats *old = index_find(&earlier, now);
        if (objects(now) <= objects(old))
            continue;
        vec_push(arena, &change->gain->types,
                 {.name = arena_strdup(arena, now->name),
                  .promoted = gained(now->promoted, old->promoted),
                  .promoted_bytes = gained(now->promoted_bytes, old->promoted_bytes),
                  .freed_young = gained(now->freed_young, old->freed_young),
                  .freed_aged = gained(now->freed_aged, old->freed_aged),
                  .freed_old = gained(now->freed_old, old->freed_old)});
    }
    vec_sort(&change->gain->types, by_objects);
    arena_drop(arena, earlier.rows);
}

static int by_frames(const void *left, const void *right)
{
    const struct trigger *a = left, *b = right;
    int order = ORDER(a->frames.len, b->frames.len);
    for (size_t i = 0; !order && i < a->frames.len; i++)
        order = frame_order(a->frames.at[i], b->frames.at[i]);
    return order;
}

static int by_pause(const void *left, const void *right)
{
    const struct trigger *a = left, *b = right;
    int order = ORDER(b->pause_ns, a->pause_ns);
    return order ? order : by_frames(a, b);
}

static void triggers_since(const struct change *change)
{
    struct arena *arena = change->arena;
    struct index earlier = index_of(arena, &change->earlier->triggers, by_frames);
    vec_each(now, &change->now->triggers) {
        const struct trigger *old = index_find(&earlier, now);
        struct trigger gain = {.count = gained(now->count, old->count),
                               .pause_ns = gained(now->pause_ns, old->pause_ns)};
        if (!gain.count && !gain.pause_ns)
            continue;
        vec_each(frame, &now->frames)
            vec_push(arena, &gain.frames,
                     {arena_strdup(arena, frame->function), arena_strdup(arena, frame->file),
                      frame->line});
        vec_push(arena, &change->gain->triggers, gain);
    }
    vec_sort(&change->gain->triggers, by_pause);
    arena_drop(arena, earlier.rows);
}

static int by_place(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    int order = text_order(a->path, b->path);
    return order ? order : text_order(a->function, b->function);
}

static int by_count(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    int order = ORDER(b->count, a->count);
    return order ? order : by_place(a, b);
}

static void samples_since(const struct change *change)
{
    struct arena *arena = change->arena;
    struct index earlier = index_of(arena, &change->earlier->samples, by_place);
    vec_each(now, &change->now->samples) {
        const struct sample *old = index_find(&earlier, now);
        if (now->count > old->count)
            vec_push(arena, &change->gain->samples,
                     {arena_strdup(arena, now->path), arena_strdup(arena, now->function),
                      now->count - old->count, gained(now->estimated_ns, old->estimated_ns)});
    }
    vec_sort(&change->gain->samples, by_count);
    arena_drop(arena, earlier.rows);
}

static struct distorted distorted_since(struct arena *arena, const struct distorted *now,
                                        const struct distorted *earlier)
{
    return (struct distorted){gained(now->collections, earlier->collections),
                              histogram_since(arena, &now->pauses, &earlier->pauses),
                              histogram_since(arena, &now->roots, &earlier->roots)};
}

static struct process_stats process_since(struct arena *arena, const struct process_stats *now,
                                          const struct process_stats *earlier)
{
    struct process_stats gain = {
        .pid = now->pid,
        .container = arena_strdup(arena, now->container),
        .started_unix_ns = now->started_unix_ns,
        .name = arena_strdup(arena, now->name),
        .command = arena_strdup(arena, now->command),
        .runtime = arena_strdup(arena, now->runtime),
        .duration_ns = gained(now->duration_ns, earlier->duration_ns),
        .has_collections = now->has_collections,
        .has_pauses = now->has_pauses,
        .pauses = histogram_since(arena, &now->pauses, &earlier->pauses),
        .distorted = distorted_since(arena, &now->distorted, &earlier->distorted),
        .events = events_since(arena, &now->events, earlier->duration_ns),
        .hits = gained(now->hits, earlier->hits),
        .overhead_ns = gained(now->overhead_ns, earlier->overhead_ns),
    };
    const struct change change = {arena, &gain, now, earlier};
    collections_since(&change);
    phases_since(&change);
    counters_since(&change);
    allocations_since(&change);
    types_since(&change);
    triggers_since(&change);
    samples_since(&change);
    gain.hot_coverage = coverage_since(&change, now->hot_coverage, earlier->hot_coverage);
    vec_each(gauge, &now->gauges)
        vec_push(arena, &gain.gauges, {arena_strdup(arena, gauge->name), gauge->value});
    vec_each(site, &now->missing)
        vec_push(arena, &gain.missing,
                 {arena_strdup(arena, site->name), arena_strdup(arena, site->reason)});
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        gain.lost[loss] = gained(now->lost[loss], earlier->lost[loss]);
    return gain;
}

struct process_stats process_copy(struct arena *arena, const struct process_stats *process)
{
    return process_since(arena, process, &(struct process_stats){0});
}

void snapshot_since(struct snapshot *interval, const struct snapshot *now,
                    const struct snapshot *earlier)
{
    static const struct process_stats unseen;
    interval->started_unix_ns = now->started_unix_ns + earlier->duration_ns;
    interval->duration_ns = gained(now->duration_ns, earlier->duration_ns);
    interval->is_interval = true;
    for (size_t i = 0; i < now->processes.len; i++) {
        const struct process_stats *old =
            i < earlier->processes.len ? &earlier->processes.at[i] : &unseen;
        vec_push(&interval->arena, &interval->processes,
                 process_since(&interval->arena, &now->processes.at[i], old));
    }
}
