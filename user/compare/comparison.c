#include "compare/comparison.h"

#include "base/text.h"

const char *const verdict_names[VERDICTS] = {
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_SAME] = "same",
    [VERDICT_SLOWER] = "slower",
    [VERDICT_FASTER] = "faster",
    [VERDICT_ONLY_BEFORE] = "only_before",
    [VERDICT_ONLY_AFTER] = "only_after",
};

const char *const row_type_names[ROW_TYPES] = {
    [ROW_WALL] = "wall",   [ROW_PAUSES] = "pauses",   [ROW_COLLECTIONS] = "collections",
    [ROW_PHASE] = "phase", [ROW_COUNTER] = "counter", [ROW_SHARE] = "paused_per_second",
    [ROW_P99] = "p99",     [ROW_LONGEST] = "longest", [ROW_KIND] = "kind_per_second",
};

const char *const driver_names[DRIVER_BOTH + 1] = {
    [DRIVER_COUNT] = "count",
    [DRIVER_EACH] = "each",
    [DRIVER_BOTH] = "both",
};

void comparison_release(struct comparison *comparison)
{
    arena_release(&comparison->arena);
    *comparison = (struct comparison){0};
}

bool comparison_is_of_single_runs(const struct comparison *comparison)
{
    return comparison->before.runs < 2 || comparison->after.runs < 2;
}

void comparison_add_row(struct arena *arena, comparison_rows *rows, enum row_type type,
                        const char *name)
{
    vec_each(row, rows)
        if (row->type == type && text_equal(row->name, name))
            return;
    vec_push(arena, rows, {.type = type, .name = arena_strdup(arena, name)});
}
