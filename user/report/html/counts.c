/* The tables of counters, allocations and types. */
#include <inttypes.h>
#include <sys/param.h>

#include "model/allocations.h"
#include "model/call_figures.h"
#include "model/types.h"
#include "report/common/memory_words.h"
#include "report/common/narrow.h"
#include "report/common/words.h"
#include "report/html/sections.h"

#define TOP_ROWS 25

static const char *with_error(struct html *html, struct figure figure, enum unit unit)
{
    struct human error = narrow_error(figure, unit);
    return arena_printf(html->arena, "%s%s%s", narrow_figure(figure, unit).text,
                        *error.text ? " \u00b1 " : "", error.text);
}

static void write_kind(struct html *html, const char *kind, struct kind_call_figures figures)
{
    html_put(html, "<tr class=dim><td class='text wrap'>in %s<td>%s<td>%s<td>%s<td>%s<td>%s\n",
             words_name(html->arena, kind), narrow_figure(figures.calls, UNIT_COUNT).text,
             with_error(html, figures.per_collection, UNIT_COUNT),
             with_error(html, figures.time_share, UNIT_SHARE),
             narrow_figure(figures.call_ns, UNIT_TIME).text,
             figure_doubt(figures.per_collection) ?: "");
}

static void write_counters(struct html *html, const struct process_stats *process)
{
    size_t shown = 0;
    vec_each(counter, &process->counters) {
        if (words_heap_covers(process, counter->name))
            continue;
        if (!shown++) {
            html_put(html, "<h2>Counters</h2>\n");
            HTML_TABLE(html, "<Counter", "Count", "Per collection", "Of their time", "Per call",
                       "Coverage");
        }
        html_put(html, "<tr><td class='text wrap'>%s", counter->name);
        html_put(html, "<td>%s<td>%s<td><td><td>%s\n",
                 figure_words(html->arena, counter_calls(process, counter), UNIT_COUNT),
                 with_error(html, counter_per_collection(process, counter), UNIT_COUNT),
                 words_coverage(html->arena, counter_coverage(process, counter)) ?: "all");
        for (size_t i = 0; counter_has_kinds_to_show(counter) && i < counter->kinds.len; i++)
            write_kind(html, counter->kinds.at[i].kind,
                       kind_call_figures(process, &counter->kinds.at[i]));
    }
    if (shown)
        html_table_end(html);
}

static void end_hot_table(struct html *html, size_t rows, const char *covered)
{
    html_table_end(html);
    if (rows > TOP_ROWS)
        html_note(html, "The largest %d of %s. The recording has all.", TOP_ROWS,
                  human_count(rows).text);
    if (covered)
        html_warning(html, "%s.", covered);
}

static const char *line_words(struct html *html, const char *file, uint32_t line)
{
    return file && line ? arena_printf(html->arena, "%s:%" PRIu32, file, line) : file ?: "-";
}

static void write_lines(struct html *html, const allocation_vec *lines)
{
    struct arena *arena = html->arena;
    HTML_TABLE(html, "<Function", "<Line", "Count", "Requested", "Allocated", "Grown");
    for (const struct allocation *site = lines->at; site < lines->at + MIN(lines->len, TOP_ROWS);
         site++)
        html_put(html,
                 "<tr><td class='text wrap'>%s<td class='text wrap'>%s<td>%s%s<td>%s<td>%s<td>%s\n",
                 words_name(arena, site->function), line_words(html, site->file, site->line),
                 site->is_estimated ? "~" : "", human_count(site->count).text,
                 words_bytes(arena, site->requested_bytes, site->is_estimated),
                 words_bytes(arena, site->allocated_bytes, site->is_estimated),
                 words_bytes(arena, site->grown_bytes, site->is_estimated));
}

static void write_sampled_lines(struct html *html, const allocation_vec *lines)
{
    struct arena *arena = html->arena;
    uint64_t total = allocations_total(lines);
    HTML_TABLE(html, "<Function", "<Line", "<Most for", "<Type", "Bytes", "Share");
    for (const struct allocation *site = lines->at; site < lines->at + MIN(lines->len, TOP_ROWS);
         site++) {
        const struct source_frame *caller = allocation_caller(site);
        html_put(html,
                 "<tr><td class='text wrap'>%s<td class='text wrap'>%s<td class='text wrap'>%s"
                 "<td class='text wrap'>%s<td>%s<td>%s\n",
                 words_name(arena, site->function), line_words(html, site->file, site->line),
                 caller ? line_words(html, caller->file, caller->line) : "",
                 words_type(arena, site->type), words_bytes(arena, site->allocated_bytes, true),
                 narrow_share(site->allocated_bytes, total).text);
    }
}

static void write_allocations(struct html *html, const struct process_stats *process)
{
    struct arena *arena = html->arena;
    allocation_vec lines = allocations_by_line(arena, &process->modes.allocations);
    const char *basis = words_allocation_basis(arena, process);
    html_put(html, "<h2>Allocations</h2>\n");
    (allocations_are_sampled(process) ? write_sampled_lines : write_lines)(html, &lines);
    end_hot_table(html, lines.len, words_partial_rows(arena, process));
    if (basis)
        html_note(html, "%s", basis);
    type_vec types = types_by_bytes(arena, process, false);
    if (!types.len)
        return;
    HTML_TABLE(html, "<Type", "Bytes", "Share");
    for (size_t i = 0; i < MIN(types.len, TOP_ROWS); i++)
        html_put(html, "<tr><td class='text wrap'>%s<td>%s<td>%s\n",
                 words_type(arena, types.at[i].name),
                 words_bytes(arena, types.at[i].allocated_bytes, true),
                 narrow_share(types.at[i].allocated_bytes, allocations_total(&lines)).text);
    end_hot_table(html, types.len, NULL);
}

static void write_heap(struct html *html, type_vec types)
{
    struct arena *arena = html->arena;
    uint64_t total = types_live_bytes(&types);
    bool is_by_line = types.at->function;
    html_put(html, "<h2>%s</h2>\n", is_by_line ? "In use, by line" : "In the old generation");
    HTML_TABLE(html, "<Type", is_by_line ? "<Line" : "<", "Objects", "Bytes", "Share", "Grew by");
    for (const struct type_stats *type = types.at; type < types.at + MIN(types.len, TOP_ROWS);
         type++)
        html_put(html,
                 "<tr><td class='text wrap'>%s<td class='text wrap'>%s<td>~%s<td>%s<td>%s<td>%s\n",
                 words_type(arena, type->name),
                 is_by_line ? line_words(html, type->file ?: type->function, type->line) : "",
                 human_count(type->live).text, words_bytes(arena, type->live_bytes, true),
                 narrow_share(type->live_bytes, total).text, words_growth(arena, type, total));
    end_hot_table(html, types.len, NULL);
    html_note(html, "%s", words_heap_basis(types.at));
}

static void write_ranking(struct html *html, const char *title, struct type_ranking ranking,
                          const char *covered)
{
    if (!ranking.total)
        return;
    html_put(html, "<div><h2>%s</h2>\n", title);
    HTML_TABLE(html, "<Type", "Objects", "Share");
    for (size_t i = 0; i < MIN(ranking.rows.len, TOP_ROWS); i++) {
        const struct tally *type = &ranking.rows.at[i];
        html_put(html, "<tr><td class='text wrap'>%s<td>%s<td>%s\n",
                 words_name(html->arena, type->name), human_count(type->count).text,
                 narrow_share(type->count, ranking.total).text);
    }
    end_hot_table(html, ranking.rows.len, covered);
    html_put(html, "</div>\n");
}

static void write_types(struct html *html, const struct process_stats *process)
{
    if (types_have_garbage(process)) {
        html_put(html, "<div class=pair>\n");
        write_ranking(html, "Cyclic garbage", types_by_garbage(html->arena, process),
                      words_partial_rows(html->arena, process));
        write_ranking(html, "Live tracked objects", types_by_live(html->arena, process), NULL);
        html_put(html, "</div>\n");
        return;
    }
    html_put(html, "<h2>Types, in all collections together</h2>\n");
    HTML_TABLE(html, "<Type", "Promoted", "Their size", "Freed young", "Freed aged", "Freed old");
    for (size_t i = 0; i < MIN(process->modes.types.len, TOP_ROWS); i++) {
        const struct type_stats *type = &process->modes.types.at[i];
        html_put(html, "<tr><td class='text wrap'>%s<td>%s<td>%s<td>%s<td>%s<td>%s\n",
                 words_name(html->arena, type->name), human_count(type->promoted).text,
                 human_bytes(type->promoted_bytes).text, human_count(type->freed_young).text,
                 human_count(type->freed_aged).text, human_count(type->freed_old).text);
    }
    end_hot_table(html, process->modes.types.len, words_partial_rows(html->arena, process));
}

void html_counts(struct html *html, const struct process_stats *process)
{
    write_counters(html, process);
    if (process->modes.allocations.len)
        write_allocations(html, process);
    type_vec live = types_by_bytes(html->arena, process, true);
    if (live.len)
        write_heap(html, live);
    if (types_have_garbage(process) || types_have_fates(process))
        write_types(html, process);
}
