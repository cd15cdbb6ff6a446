#include "model/types.h"

#include "base/text.h"

static int by_name_and_line(const void *left, const void *right)
{
    const struct type_stats *a = left, *b = right;
    return text_order(a->name, b->name)
               ?: text_order(a->file, b->file)
               ?: ORDER(a->line, b->line) ?: text_order(a->function, b->function);
}

static uint64_t fates(const struct type_stats *type)
{
    return type->promoted + type->freed_young + type->freed_aged + type->freed_old;
}

static uint64_t amounts(const struct type_stats *type)
{
    return fates(type) + type->garbage + type->live + type->allocated_bytes + type->live_bytes;
}

static int largest_first(const void *a, const void *b)
{
    return ORDER(amounts(b), amounts(a)) ?: by_name_and_line(a, b);
}

void types_merge(struct mode_rows *modes)
{
    vec_sort(&modes->types, by_name_and_line);
    size_t kept = 0;
    vec_each(type, &modes->types) {
        struct type_stats next = *type, *last = kept ? &modes->types.at[kept - 1] : NULL;
        if (!last || by_name_and_line(last, type) != 0) {
            modes->types.at[kept++] = next;
            continue;
        }
        uint64_t allocated_bytes = last->allocated_bytes + next.allocated_bytes;
        *last = last->allocated_bytes ? next : *last;
        last->allocated_bytes = allocated_bytes;
    }
    modes->types.len = kept;
    vec_sort(&modes->types, largest_first);
}

static int most_live_first(const void *left, const void *right)
{
    const struct type_stats *a = left, *b = right;
    return ORDER(b->live_bytes, a->live_bytes) ?: by_name_and_line(a, b);
}

static int most_allocated_first(const void *left, const void *right)
{
    const struct type_stats *a = left, *b = right;
    return ORDER(b->allocated_bytes, a->allocated_bytes) ?: by_name_and_line(a, b);
}

type_vec types_by_bytes(struct arena *arena, const struct process_stats *process, bool is_live)
{
    type_vec types = {0};
    vec_each(type, &process->modes.types)
        if (is_live ? type->live_bytes : type->allocated_bytes)
            vec_push(arena, &types, *type);
    vec_sort(&types, is_live ? most_live_first : most_allocated_first);
    return types;
}

uint64_t types_live_bytes(const type_vec *types)
{
    uint64_t total = 0;
    vec_each(type, types)
        total += type->live_bytes;
    return total;
}

bool types_have_fates(const struct process_stats *process)
{
    bool any = false;
    vec_each(type, &process->modes.types)
        any |= fates(type) > 0;
    return any;
}

bool types_have_garbage(const struct process_stats *process)
{
    return process->modes.types.len && process->modes.types.at->has_garbage;
}

static struct type_ranking rank(struct arena *arena, const struct process_stats *process, bool live)
{
    struct type_ranking ranking = {0};
    vec_each(type, &process->modes.types) {
        uint64_t count = live ? type->live : type->garbage;
        if (count)
            vec_push(arena, &ranking.rows, {text_valid(arena, type->name ?: "unknown"), count});
        ranking.total += count;
    }
    vec_sort(&ranking.rows, tally_most_first);
    return ranking;
}

struct type_ranking types_by_garbage(struct arena *arena, const struct process_stats *process)
{
    return rank(arena, process, false);
}

struct type_ranking types_by_live(struct arena *arena, const struct process_stats *process)
{
    return rank(arena, process, true);
}
