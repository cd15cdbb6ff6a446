#include "model/types.h"

#include "base/text.h"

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
