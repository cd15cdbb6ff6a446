#include "model/snapshot.h"

#include <string.h>

#include "base/text.h"

const char *const role_names[GCT_ROLES] = {
    [GCT_ROLE_PAUSE] = "pause", [GCT_ROLE_CONCURRENT] = "concurrent", [GCT_ROLE_ASSIST] = "assist",
    [GCT_ROLE_STALL] = "stall", [GCT_ROLE_OTHER] = "other",
};

const char *const loss_names[GCT_LOSSES] = {
    [GCT_ABANDONED] = "abandoned",   [GCT_UNMATCHED_END] = "unmatched_end",
    [GCT_TOO_DEEP] = "too_deep",     [GCT_MAP_FULL] = "map_full",
    [GCT_EVENTS_DROPPED] = "events", [GCT_UNREADABLE] = "unreadable",
    [GCT_STACKS_DROPPED] = "stacks",
};

void snapshot_release(struct snapshot *snapshot)
{
    arena_release(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}

struct collection_count *process_collections(struct arena *arena, struct process_stats *process,
                                             const char *kind, const char *cause)
{
    vec_each(row, &process->collections)
        if (text_equal(row->kind, kind) && text_equal(row->cause, cause))
            return row;
    return vec_push(arena, &process->collections,
                    {.kind = arena_strdup(arena, kind), .cause = arena_strdup(arena, cause)});
}

struct phase_stats *process_phase(struct arena *arena, struct process_stats *process,
                                  const char *path, const char *kind)
{
    vec_each(row, &process->phases)
        if (text_equal(row->path, path) && text_equal(row->kind, kind))
            return row;
    return vec_push(
        arena, &process->phases,
        {.path = arena_strdup(arena, path), .kind = arena_strdup(arena, kind), .coverage = 1});
}

struct counter_stats *process_counter(struct arena *arena, struct process_stats *process,
                                      const char *name)
{
    vec_each(row, &process->counters)
        if (text_equal(row->name, name))
            return row;
    return vec_push(arena, &process->counters, {.name = arena_strdup(arena, name), .coverage = 1});
}

struct kind_calls *counter_kind(struct arena *arena, struct counter_stats *counter,
                                const char *kind)
{
    vec_each(row, &counter->kinds)
        if (text_equal(row->kind, kind))
            return row;
    return vec_push(arena, &counter->kinds, {.kind = arena_strdup(arena, kind)});
}

void process_add_gap(struct arena *arena, struct process_stats *process, const char *name,
                     const char *reason, unsigned lacks)
{
    vec_push(arena, &process->gaps,
             {arena_strdup(arena, name), arena_strdup(arena, reason), lacks});
}

uint64_t process_collection_total(const struct process_stats *process)
{
    uint64_t total = 0;
    vec_each(row, &process->collections)
        total += row->count;
    return total;
}

bool process_has_phase_named(const struct process_stats *process, const char *name)
{
    vec_each(phase, &process->phases)
        for (const char *at = text_basename(phase->path); at;
             at = strchr(at, '+') ? strchr(at, '+') + 1 : NULL)
            if (text_starts(at, name) && strchr("#+", at[strlen(name)]))
                return true;
    return false;
}

static int by_name(const void *a, const void *b)
{
    return text_order(((const struct tally *)a)->name, ((const struct tally *)b)->name);
}

int tally_most_first(const void *a, const void *b)
{
    return ORDER(((const struct tally *)b)->count, ((const struct tally *)a)->count)
               ?: by_name(a, b);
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
    vec_sort(&sums, tally_most_first);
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
