/* The page of a comparison. */
#include <math.h>

#include "base/units.h"
#include "compare/verdicts.h"
#include "report/common/diff_words.h"
#include "report/html/html.h"
#include "report/html/markup.h"

#define INTERVAL_WIDTH 180

static bool has_interval(const struct change *change)
{
    return isfinite(change->low) && isfinite(change->high);
}

static const char *interval(struct html *html, const struct change *change)
{
    if (!has_interval(change))
        return "no interval";
    return arena_printf(html->arena, "%s to %s", diff_percent(html->arena, change->low),
                        diff_percent(html->arena, change->high));
}

static const char *verdict_class(enum verdict verdict)
{
    if (verdict == VERDICT_SLOWER)
        return "bad";
    return verdict == VERDICT_FASTER ? "good" : "dim";
}

/* The scale is logarithmic, so that half and double are equally far from none. */
static double position(double ratio, double reach)
{
    double share = log1p(fmax(ratio, -1)) / reach;
    return INTERVAL_WIDTH / 2.0 + fmax(-1, fmin(share, 1)) * (INTERVAL_WIDTH / 2.0 - 4);
}

static double reach_of(const struct comparison *comparison)
{
    double reach = log1p(2 * COMPARISON_MARGIN);
    vec_each(row, &comparison->rows)
        if (isfinite(log1p(row->total.ratio)))
            reach = fmax(reach, 1.25 * fabs(log1p(row->total.ratio)));
    return reach;
}

static void draw_change(struct html *html, const struct change *change, double reach)
{
    if (!isfinite(change->ratio))
        return;
    html_put(html,
             "<svg class=%s width=%d height=16><title>%s (%s)</title>"
             "<path class=zero d='M%d 0v16'/>",
             verdict_class(change->verdict), INTERVAL_WIDTH,
             diff_percent(html->arena, change->ratio), interval(html, change), INTERVAL_WIDTH / 2);
    if (has_interval(change))
        html_put(html, "<path class=curve d='M%.1f 8H%.1f'/>", position(change->low, reach),
                 position(change->high, reach));
    html_put(html, "<circle cx=%.1f cy=8 r=3.5 /></svg>", position(change->ratio, reach));
}

static void write_change(struct html *html, const struct change *change, bool is_time, double reach)
{
    html_put(html, "<td>%s<td>%s<td>%s<td class=dim>%s<td>",
             diff_before(html->arena, change, is_time), diff_after(html->arena, change, is_time),
             diff_percent(html->arena, change->ratio),
             has_interval(change) ? interval(html, change) : "-");
    draw_change(html, change, reach);
    html_put(html, "<td class='text %s'>%s\n", verdict_class(change->verdict),
             diff_verdict(change->verdict, is_time));
}

static void write_row(struct html *html, const struct comparison_row *row, double reach)
{
    html_put(html, "<tr><td class='text wrap'>%s", row->name);
    if (row->caveat)
        html_put(html, " <span class=tag>%s</span>", row->caveat);
    write_change(html, &row->total, row->is_time, reach);
    if (!row->has_spans || !change_is_flagged(&row->total))
        return;
    html_put(html, "<tr class=dim><td class='text indent'>    how many");
    write_change(html, &row->count, false, reach);
    html_put(html, "<tr class=dim><td class='text indent'>    time of each");
    write_change(html, &row->each, true, reach);
}

static void write_rows(struct html *html, const struct comparison *comparison)
{
    static const char *const titles[ROW_TYPES] = {
        [ROW_PHASE] = "Phases, by their part in the change",
        [ROW_COUNTER] = "Counters",
    };
    double reach = reach_of(comparison);
    HTML_TABLE(html, "<Mean per run", "Before", "After", "Change",
               arena_printf(html->arena, "%g%% interval", 100 * COMPARISON_CONFIDENCE), "",
               "<Verdict");
    vec_each(row, &comparison->rates) {
        struct comparison_row named = *row;
        named.name = diff_row_words(html->arena, row).name;
        write_row(html, &named, reach);
    }
    if (comparison->rates.len)
        html_put(html,
                 "<tr class=root><td class=text colspan=7>Totals, for runs that did equal work\n");
    vec_each(row, &comparison->rows) {
        if (titles[row->type] && (row == comparison->rows.at || row[-1].type != row->type))
            html_put(html, "<tr class=root><td class=text colspan=7>%s\n", titles[row->type]);
        write_row(html, row, reach);
    }
    html_table_end(html);
}

static void write_summary(struct html *html, const char *caption,
                          const struct verdict_summary *summary)
{
    const char *detail = summary->count ? diff_percent(html->arena, summary->mean) : "";
    if (summary->count > 1)
        detail = arena_printf(html->arena, "mean %s, from %s to %s", detail,
                              diff_percent(html->arena, summary->least),
                              diff_percent(html->arena, summary->most));
    html_figure(html, caption, human_count(summary->count).text, detail);
}

static void write_figures(struct html *html, const struct comparison *comparison)
{
    static const char *const captions[ROW_TYPES] = {
        [ROW_WALL] = "Wall time",
        [ROW_PAUSES] = "Time in pauses",
        [ROW_COLLECTIONS] = "Collections",
    };
    html_put(html, "<div class=figures>\n");
    vec_each(row, &comparison->rows)
        if (captions[row->type])
            html_figure(html, captions[row->type], diff_percent(html->arena, row->total.ratio),
                        diff_verdict(row->total.verdict, row->is_time));
    if (!comparison_is_of_single_runs(comparison)) {
        write_summary(html, "Slower phases", &comparison->regressions);
        write_summary(html, "Faster phases", &comparison->improvements);
    }
    html_put(html, "</div>\n");
    string_vec conclusions = diff_conclusions(html->arena, comparison);
    vec_each(line, &conclusions)
        html_put(html, "<p><b>%s</b></p>\n", *line);
}

static void write_side(struct html *html, const char *caption, const struct comparison_side *side)
{
    html_put(html, "<p><span class=dim>%s, %s run%s:</span> <code>%s</code></p>\n", caption,
             human_count(side->runs).text, side->runs == 1 ? "" : "s",
             side->label ? side->label : "");
}

void html_write_diff(FILE *out, const struct comparison *comparison, const struct style *style)
{
    (void)style;
    struct arena arena = {0};
    struct html html = {.out = out, .arena = &arena};
    html_begin(&html, "before and after");
    html_put(&html, "<h1>Garbage collection, before and after</h1>\n");
    write_side(&html, "Before", &comparison->before);
    write_side(&html, "After", &comparison->after);
    write_figures(&html, comparison);
    vec_each(note, &comparison->notes)
        html_warning(&html, "%s", *note);
    write_rows(&html, comparison);
    html_note(&html,
              "\"Same\" means that the interval lies within %g%% of the figure before. "
              "\"Inconclusive\" means that these runs cannot tell.",
              100 * COMPARISON_MARGIN);
    html_end(&html);
    arena_release(&arena);
}
