/* Where the time went: in all collections together, and in the worst pauses. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/common/evidence_words.h"
#include "report/common/narrow.h"
#include "report/common/tree.h"
#include "report/html/sections.h"

#define BAR_WIDTH 200
#define BREAKDOWN_WIDTH 260
#define WORST_ROWS 10

/* Where a row stands in its tree. All bars of a section are on one scale. */
struct place {
    const struct phase_section *section;
    int depth;
    uint64_t before_ns, whole_ns;
};

static bool is_pause(enum gct_role role)
{
    return role == GCT_ROLE_NONE || role == GCT_ROLE_PAUSE;
}

static void write_name(struct html *html, const char *class, const char *name, struct place place)
{
    html_put(html, "<tr class='%s'><td class='text wrap'><span class=indent>%s</span>%s", class,
             arena_printf(html->arena, "%*s", 4 * place.depth, ""), name);
}

static void write_time(struct html *html, const char *color, uint64_t ns, struct place place)
{
    html_put(html,
             "<td><svg width=%d height=12><rect class=%s x=%.1f width=%.1f height=12 rx=2 /></svg>"
             "<td>%s<td>%s",
             BAR_WIDTH + 1, color, html_scaled(place.before_ns, place.whole_ns, BAR_WIDTH),
             ns ? fmax(html_scaled(ns, place.whole_ns, BAR_WIDTH), 1) : 0,
             narrow_share(ns, place.whole_ns).text, human_duration(ns).text);
}

static void write_remainder(struct html *html, const char *name, uint64_t ns, struct place *place)
{
    write_name(html, "dim", name, *place);
    write_time(html, "rest", ns, *place);
    html_put(html, "<td colspan=4>\n");
    place->before_ns += ns;
}

static void write_measured(struct html *html, const struct phase_node *node, struct place place)
{
    const struct phase_stats *stats = node->stats;
    const struct phase_stats *above = node->parent ? node->parent->stats : NULL;
    const struct phase_figures *figures = &node->figures;
    if (stats->role && stats->role != (above ? above->role : GCT_ROLE_PAUSE))
        html_put(html, " <span class=tag>%s</span>", role_names[stats->role]);
    if (figures->doubt)
        html_put(html, " <span class=tag>* at least</span>");
    struct human count = phase_cell(node, figures->count, UNIT_COUNT),
                 error = narrow_error(figures->total_ns, UNIT_TIME);
    if (*error.text && !phase_is_too_short(node))
        html_put(html, " <span class=tag>estimated, &plusmn; %s</span>", error.text);
    if (phase_is_too_short(node)) {
        html_put(html, "<td colspan=3 class=dim>%s<td>%s<td colspan=3>\n", why_too_short,
                 count.text);
        return;
    }
    write_time(html, is_pause(stats->role) ? "c0" : "c2", figure_number(figures->total_ns), place);
    html_put(html, "<td>%s", count.text);
    if (figures->count.value > 0)
        html_put(html, "<td>%s<td>%s<td>%s\n", narrow_unmarked(figures->p50_ns, UNIT_TIME).text,
                 narrow_unmarked(figures->p99_ns, UNIT_TIME).text,
                 phase_cell(node, figures->longest_ns, UNIT_TIME).text);
    else
        html_put(html, "<td>-<td>-<td>-\n");
}

static void write_tree(struct html *html, const struct phase_node *node, struct place place)
{
    const struct phase_stats *stats = node->stats;
    if (stats && !place.whole_ns)
        place.before_ns = 0;
    if (stats)
        place.whole_ns = phase_whole_ns(place.section, stats);
    write_name(html, node->parent ? "" : "root", phase_label(html->arena, node), place);
    if (stats)
        write_measured(html, node, place);
    else
        html_put(html, " <span class=tag>no completed span</span><td colspan=7>\n");

    place.depth++;
    vec_each(child, &node->children) {
        write_tree(html, *child, place);
        place.before_ns += phase_total_ns(*child);
    }
    if (!stats || phase_is_too_short(node))
        return;
    const struct self_figures *self = &node->figures.self;
    bool has_unarmed = self->unarmed_ns.value > 0;
    if (has_unarmed)
        write_remainder(html, NOT_ARMED, figure_number(self->unarmed_ns), &place);
    if ((has_unarmed || node->children.len) && self->own_ns.certainty != NOT_MEASURED)
        write_remainder(html, "(unexplained)", figure_number(self->own_ns), &place);
}

static void write_section(struct html *html, const struct phase_section *section, const char *title)
{
    html_put(html, "<h2>%s</h2>\n", title);
    HTML_TABLE(html, "<Phase", "", section->is_of_pauses ? "Of pauses" : "Share", "Total", "Count",
               "p50", "p99", "Max");
    vec_each(root, &section->roots)
        write_tree(html, *root, (struct place){.section = section});
    html_table_end(html);
}

void html_phases(struct html *html, const struct process_stats *process)
{
    struct phase_sections sections = phase_sections(html->arena, process);
    if (sections.at[0].roots.len) {
        write_section(html, &sections.at[0], "Phases");
        html_note(html, "Unexplained time is inside a phase, but in none of those under it.");
    }
    if (sections.at[1].roots.len)
        write_section(html, &sections.at[1],
                      process->labels.runtime ? "Phases that are not pauses" : "Phases");
    string_vec footnotes = phase_footnotes(html->arena, process);
    vec_each(note, &footnotes)
        html_warning(html, "* %s.", *note);
    if (sections.at[1].roots.len && process->labels.runtime)
        html_note(html, "Concurrent work runs beside the application. In an assist, one of its "
                        "threads works for the collector, and in a stall one waits for memory. "
                        "Other time is not the collector's.");
}

/* Adds "(self)" for a phase with inner phases, since the time shown excludes theirs. */
static const char *part_name(struct html *html, const struct process_stats *process,
                             const char *path)
{
    vec_each(phase, &process->phases)
        if (text_starts(phase->path, path) && phase->path[strlen(path)] == '/')
            return arena_printf(html->arena, "%s (self)", text_basename(path));
    return text_basename(path);
}

static void write_breakdown(struct html *html, const struct process_stats *process,
                            const struct pause_event *pause, string_vec *parts)
{
    uint64_t longest_ns = process->events.worst.at[0].duration_ns, before_ns = 0;
    html_put(html, "<td><svg width=%d height=12><rect class='rest shade' width=%.1f height=12 />",
             BREAKDOWN_WIDTH, html_scaled(pause->duration_ns, longest_ns, BREAKDOWN_WIDTH));
    vec_each(part, &pause->phases) {
        const char *name = part_name(html, process, part->path);
        double width = html_scaled(part->self_ns, longest_ns, BREAKDOWN_WIDTH);
        if (width >= 1)
            html_put(
                html, "<rect class=%s x=%.1f width=%.1f height=12><title>%s: %s</title></rect>",
                html_color(html, parts, name), html_scaled(before_ns, longest_ns, BREAKDOWN_WIDTH),
                width, name, human_duration(part->self_ns).text);
        before_ns += part->self_ns;
    }
    html_put(html, "</svg><td class='text wrap'>");
    if (pause->phases.len)
        html_put(html, "%s <span class=dim>%s</span>",
                 part_name(html, process, pause->phases.at[0].path),
                 narrow_share(pause->phases.at[0].self_ns, pause->duration_ns).text);
    string_vec waits = words_waiting(html->arena, &pause->time);
    vec_each(wait, &waits)
        html_put(html, " <span class=tag>%s</span>", *wait);
    html_put(html, "\n");
}

void html_worst_pauses(struct html *html, const struct process_stats *process)
{
    if (!process->events.worst.len)
        return;
    string_vec parts = {0};
    html_put(html, "<h2>%s</h2>\n", process->has_pauses ? "Worst pauses" : "Longest spans");
    HTML_TABLE(html, "Length", "At", "Thread", "<Kind and cause", "<Breakdown", "<Largest phase");
    for (size_t i = 0; i < MIN(process->events.worst.len, WORST_ROWS); i++) {
        const struct pause_event *pause = &process->events.worst.at[i];
        html_put(html, "<tr><td><b>%s</b><td>%s<td>%s<td class=text>%s <span class=dim>%s</span>",
                 human_duration(pause->duration_ns).text, human_duration(pause->start_ns).text,
                 pause->thread ? arena_printf(html->arena, "%d", pause->thread) : "-",
                 pause->kind ? pause->kind : "-", pause->cause ? pause->cause : "");
        write_breakdown(html, process, pause, &parts);
    }
    html_table_end(html);
    html_legend(html, &parts);
}
