#include "report/common/diff_words.h"

#include <math.h>

#include "base/text.h"
#include "report/common/narrow.h"

static const char *amount(struct arena *arena, double value, enum certainty certainty, bool is_time)
{
    if (isnan(value))
        return "-";
    struct figure figure = {.value = value, .certainty = certainty};
    if (!is_time && !certainty && value < 100 && fabs(value - round(value)) > 0.05)
        return arena_printf(arena, "%.1f", value);
    return arena_strdup(arena, narrow_figure(figure, is_time ? UNIT_TIME : UNIT_COUNT).text);
}

const char *diff_before(struct arena *arena, const struct change *change, bool is_time)
{
    return amount(arena, change->before, change->before_is, is_time);
}

const char *diff_after(struct arena *arena, const struct change *change, bool is_time)
{
    return amount(arena, change->after, change->after_is, is_time);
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
    return arena_printf(arena, "%s: %s -> %s (%s)", word, diff_before(arena, change, is_time),
                        diff_after(arena, change, is_time), diff_percent(arena, change->ratio));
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
                              .before = diff_before(arena, total, row->is_time),
                              .after = diff_after(arena, total, row->is_time),
                              .change = diff_percent(arena, total->ratio),
                              .interval = "-",
                              .verdict = diff_verdict(total->verdict, row->is_time),
                              .self = "",
                              .detail = detail(arena, row)};
    if (row->type == ROW_KIND)
        words.name = arena_printf(arena, "paused in %s, per second", words.name);
    if (isnan(total->p_value) && total->verdict == VERDICT_INCONCLUSIVE && !row->caveat)
        words.verdict = "untested";
    if (!isnan(total->low))
        words.interval = arena_printf(arena, "%s..%s", diff_percent(arena, total->low),
                                      diff_percent(arena, total->high));
    if (!isnan(row->self_change_ns) && !row->caveat)
        words.self = arena_printf(arena, "%c%s", row->self_change_ns < 0 ? '-' : '+',
                                  amount(arena, fabs(row->self_change_ns), EXACT, true));
    return words;
}

static const char *summary_words(struct arena *arena, const char *title,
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
    if (side->batches)
        return arena_printf(arena, "%s (1 run, in %zu batches)", text_printable(arena, side->label),
                            side->batches);
    return arena_printf(arena, "%s (%zu run%s)", text_printable(arena, side->label), side->runs,
                        side->runs == 1 ? "" : "s");
}

static void add_findings(struct arena *arena, string_vec *lines, const char *title,
                         const string_vec *ids)
{
    if (ids->len)
        vec_push(arena, lines,
                 arena_printf(arena, "Findings that %s: %s", title, text_join(arena, ids, ", ")));
}

static const char *rate_words(struct arena *arena, const struct comparison_row *row)
{
    struct row_words words = diff_row_words(arena, row);
    if (row->caveat && isnan(row->total.ratio))
        return arena_printf(arena, "%s: %s -> %s, %s", words.name, words.before, words.after,
                            words.detail);
    return arena_printf(arena, "%s: %s -> %s (%s), %s", words.name, words.before, words.after,
                        words.change, words.verdict);
}

string_vec diff_conclusions(struct arena *arena, const struct comparison *comparison)
{
    string_vec lines = {0};
    add_findings(arena, &lines, "went", &comparison->went);
    add_findings(arena, &lines, "came", &comparison->came);
    add_findings(arena, &lines, "stayed", &comparison->stayed);
    if (!comparison_is_of_single_runs(comparison)) {
        vec_push(arena, &lines, summary_words(arena, "Regressions", &comparison->regressions));
        vec_push(arena, &lines, summary_words(arena, "Improvements", &comparison->improvements));
        return lines;
    }
    vec_each(row, &comparison->rates)
        if (row->type == ROW_SHARE || row->type == ROW_LONGEST)
            vec_push(arena, &lines, rate_words(arena, row));
    return lines;
}
