#include "model/snapshot.h"

#include <math.h>

#include "base/text.h"

const char *const role_names[GCT_ROLES] = {
    [GCT_ROLE_PAUSE] = "pause", [GCT_ROLE_CONCURRENT] = "concurrent", [GCT_ROLE_ASSIST] = "assist",
    [GCT_ROLE_STALL] = "stall", [GCT_ROLE_OTHER] = "other",
};

const char *const loss_names[GCT_LOSSES] = {
    [GCT_ABANDONED] = "abandoned",   [GCT_UNMATCHED_END] = "unmatched_end",
    [GCT_TOO_DEEP] = "too_deep",     [GCT_MAP_FULL] = "map_full",
    [GCT_EVENTS_DROPPED] = "events", [GCT_UNREADABLE] = "unreadable",
};

void snapshot_release(struct snapshot *snapshot)
{
    arena_release(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}

static struct collection_count *find_collections(const struct process_stats *process,
                                                 const char *kind, const char *cause)
{
    vec_each(row, &process->collections)
        if (text_equal(row->kind, kind) && text_equal(row->cause, cause))
            return row;
    return NULL;
}

static struct phase_stats *find_phase(const struct process_stats *process, const char *path,
                                      const char *kind)
{
    vec_each(row, &process->phases)
        if (text_equal(row->path, path) && text_equal(row->kind, kind))
            return row;
    return NULL;
}

static struct counter_stats *find_counter(const struct process_stats *process, const char *name)
{
    vec_each(row, &process->counters)
        if (text_equal(row->name, name))
            return row;
    return NULL;
}

struct collection_count *process_collections(struct arena *arena, struct process_stats *process,
                                             const char *kind, const char *cause)
{
    struct collection_count *row = find_collections(process, kind, cause);
    if (row)
        return row;
    return vec_push(arena, &process->collections,
                    {.kind = arena_strdup(arena, kind), .cause = arena_strdup(arena, cause)});
}

struct phase_stats *process_phase(struct arena *arena, struct process_stats *process,
                                  const char *path, const char *kind)
{
    struct phase_stats *row = find_phase(process, path, kind);
    if (row)
        return row;
    return vec_push(
        arena, &process->phases,
        {.path = arena_strdup(arena, path), .kind = arena_strdup(arena, kind), .coverage = 1});
}

struct counter_stats *process_counter(struct arena *arena, struct process_stats *process,
                                      const char *name)
{
    struct counter_stats *row = find_counter(process, name);
    if (row)
        return row;
    return vec_push(arena, &process->counters, {.name = arena_strdup(arena, name), .coverage = 1});
}

uint64_t process_collection_total(const struct process_stats *process)
{
    uint64_t total = 0;
    vec_each(row, &process->collections)
        total += row->count;
    return total;
}

static int by_name(const void *a, const void *b)
{
    return text_order(((const struct tally *)a)->name, ((const struct tally *)b)->name);
}

static int by_frequency(const void *a, const void *b)
{
    int order = ORDER(((const struct tally *)b)->count, ((const struct tally *)a)->count);
    return order ? order : by_name(a, b);
}

static tally_vec tally_collections(struct arena *arena, const struct process_stats *process,
                                   bool causes)
{
    tally_vec rows = {0}, sums = {0};
    vec_each(row, &process->collections) {
        const char *name = causes ? row->cause : row->kind;
        vec_push(arena, &rows, {name ? text_valid(arena, name) : "unknown", row->count});
    }
    vec_sort(&rows, by_name);
    struct tally *sum = NULL;
    vec_each(row, &rows) {
        if (!sum || by_name(sum, row) != 0)
            sum = vec_push(arena, &sums, {.name = row->name});
        sum->count += row->count;
    }
    vec_sort(&sums, by_frequency);
    return sums;
}

tally_vec process_kinds(struct arena *arena, const struct process_stats *process)
{
    return tally_collections(arena, process, false);
}

tally_vec process_causes(struct arena *arena, const struct process_stats *process)
{
    vec_each(row, &process->collections)
        if (row->cause)
            return tally_collections(arena, process, true);
    return (tally_vec){0};
}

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

static struct process_stats process_since(struct arena *arena, const struct process_stats *now,
                                          const struct process_stats *earlier)
{
    struct process_stats gain = {
        .pid = now->pid,
        .name = arena_strdup(arena, now->name),
        .command = arena_strdup(arena, now->command),
        .runtime = arena_strdup(arena, now->runtime),
        .duration_ns = gained(now->duration_ns, earlier->duration_ns),
        .has_collections = now->has_collections,
        .has_pauses = now->has_pauses,
        .pauses = histogram_since(arena, &now->pauses, &earlier->pauses),
        .hits = gained(now->hits, earlier->hits),
        .overhead_ns = gained(now->overhead_ns, earlier->overhead_ns),
    };
    const struct change change = {arena, &gain, now, earlier};
    collections_since(&change);
    phases_since(&change);
    counters_since(&change);
    vec_each(gauge, &now->gauges)
        vec_push(arena, &gain.gauges, {arena_strdup(arena, gauge->name), gauge->value});
    vec_each(site, &now->missing)
        vec_push(arena, &gain.missing,
                 {arena_strdup(arena, site->name), arena_strdup(arena, site->reason)});
    for (size_t loss = 0; loss < GCT_LOSSES; loss++)
        gain.lost[loss] = gained(now->lost[loss], earlier->lost[loss]);
    return gain;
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
