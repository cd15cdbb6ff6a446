#include "report/common/diff_words.h"

#include <math.h>

#include "base/text.h"
#include "report/common/narrow.h"

const char *diff_amount(struct arena *arena, double value, bool is_time)
{
    if (isnan(value))
        return "-";
    if (!is_time && value < 100 && fabs(value - round(value)) > 0.05)
        return arena_printf(arena, "%.1f", value);
    uint64_t whole = value < 0x1p64 ? (uint64_t)round(value) : UINT64_MAX;
    return arena_strdup(arena, (is_time ? narrow_duration(whole) : narrow_count(whole)).text);
}

const char *diff_percent(struct arena *arena, double ratio)
{
    if (isnan(ratio))
        return "-";
    if (ratio >= 100)
        return ">+9999%";
    return arena_printf(arena, "%+.*f%%", fabs(ratio) < 1, 100 * ratio);
}

const char *diff_verdict(enum verdict verdict, bool is_time)
{
    switch (verdict) {
    case VERDICT_ONLY_BEFORE:
        return "only before";
    case VERDICT_ONLY_AFTER:
        return "only after";
    case VERDICT_SLOWER:
        return is_time ? "slower" : "more";
    case VERDICT_FASTER:
        return is_time ? "faster" : "fewer";
    default:
        return verdict_names[verdict];
    }
}

static const char *movement(struct arena *arena, const char *word, const struct change *change,
                            bool is_time)
{
    return arena_printf(
        arena, "%s: %s -> %s (%s)", word, diff_amount(arena, change->before, is_time),
        diff_amount(arena, change->after, is_time), diff_percent(arena, change->ratio));
}

static const char *detail(struct arena *arena, const struct comparison_row *row)
{
    if (row->caveat)
        return arena_printf(arena, "no verdict: %s", row->caveat);
    string_vec parts = {0};
    if (row->driver == DRIVER_COUNT || row->driver == DRIVER_BOTH)
        vec_push(arena, &parts,
                 movement(arena, row->count.verdict == VERDICT_SLOWER ? "more often" : "less often",
                          &row->count, false));
    if (row->driver == DRIVER_EACH || row->driver == DRIVER_BOTH)
        vec_push(arena, &parts,
                 movement(arena,
                          row->each.verdict == VERDICT_SLOWER ? "each slower" : "each faster",
                          &row->each, true));
    return parts.len ? text_join(arena, &parts, "; ") : NULL;
}

struct row_words diff_row_words(struct arena *arena, const struct comparison_row *row)
{
    const struct change *total = &row->total;
    struct row_words words = {.name = text_printable(arena, row->name),
                              .before = diff_amount(arena, total->before, row->is_time),
                              .after = diff_amount(arena, total->after, row->is_time),
                              .change = diff_percent(arena, total->ratio),
                              .interval = "-",
                              .verdict = diff_verdict(total->verdict, row->is_time),
                              .self = "",
                              .detail = detail(arena, row)};
    if (!isnan(total->low))
        words.interval = arena_printf(arena, "%s..%s", diff_percent(arena, total->low),
                                      diff_percent(arena, total->high));
    if (!isnan(row->self_change_ns) && !row->caveat)
        words.self = arena_printf(arena, "%c%s", row->self_change_ns < 0 ? '-' : '+',
                                  diff_amount(arena, fabs(row->self_change_ns), true));
    return words;
}

const char *diff_summary_words(struct arena *arena, const char *title,
                               const struct verdict_summary *summary)
{
    if (!summary->count)
        return arena_printf(arena, "%s: none found", title);
    if (summary->count == 1)
        return arena_printf(arena, "%s: 1 phase, %s", title, diff_percent(arena, summary->mean));
    return arena_printf(arena, "%s: %zu phases, mean %s, from %s to %s", title, summary->count,
                        diff_percent(arena, summary->mean), diff_percent(arena, summary->least),
                        diff_percent(arena, summary->most));
}

const char *diff_runs_words(struct arena *arena, const struct comparison_side *side)
{
    return arena_printf(arena, "%s (%zu run%s)", text_printable(arena, side->label), side->runs,
                        side->runs == 1 ? "" : "s");
}
