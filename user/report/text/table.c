#include "report/text/table.h"

#include "base/text.h"
#include "report/common/evidence_words.h"
#include "report/common/words.h"

/* Where the text beside a caption starts, and how much of a name from the target is shown there. */
#define MARGIN 13
#define NAME_WIDTH 56

static const char *shown(struct page *page, const char *name, size_t width)
{
    return text_fit(page->arena, text_printable(page->arena, name), width);
}

static void write_caption(struct page *page, enum ink ink, const char *caption)
{
    page_put(page, ink, "%s", caption);
    page_skip_to(page, MARGIN);
}

static void write_line(struct page *page, const char *caption, const char *text)
{
    write_caption(page, INK_BOLD, caption);
    page_paragraph(page, INK_PLAIN, MARGIN, text);
}

static void write_heading(struct page *page, const struct snapshot *snapshot,
                          const struct process_stats *process)
{
    const char *command = process->command && *process->command ? process->command : process->name;
    const char *runtime = process->runtime ? shown(page, process->runtime, 20) : "no runtime";
    struct human traced = narrow_duration(process->duration_ns);
    const char *facts = arena_printf(page->arena, "  (%s, traced for %s)", runtime, traced.text);
    if (snapshot->is_interval)
        facts = arena_printf(page->arena, "  (%s, %s from %s)", runtime, traced.text,
                             human_time(snapshot->started_unix_ns, 1).text);
    page_put(page, INK_BOLD, "PID %d", process->pid);
    if (command)
        page_put(page, INK_BOLD, "  %s",
                 shown(page, command, PAGE_WIDTH - page->column - 2 - text_width(facts)));
    page_put(page, INK_PLAIN, "%s", facts);
    page_end_line(page);
    page_end_line(page);
}

static void write_tallies(struct page *page, const tally_vec *tallies)
{
    string_vec items = {0};
    vec_each(tally, tallies)
        vec_push(page->arena, &items,
                 arena_printf(page->arena, "%s %s", human_count(tally->count).text,
                              shown(page, tally->name, NAME_WIDTH)));
    page_list(page, INK_PLAIN, MARGIN, &items);
}

static void write_collections(struct page *page, const struct process_stats *process)
{
    const char *none = words_no_collections(page->arena, process);
    if (none) {
        write_line(page, "Collections", none);
        return;
    }
    const char *total = words_count(page->arena, process_collection_total(process),
                                    process->collections_lower_bound);
    tally_vec kinds = process_kinds(page->arena, process);
    if (kinds.len == 1 && text_equal(kinds.at[0].name, "unknown")) {
        write_line(page, "Collections", total);
    } else {
        write_caption(page, INK_BOLD, "Collections");
        page_put(page, INK_PLAIN, "%s:", total);
        write_tallies(page, &kinds);
    }
    tally_vec causes = process_causes(page->arena, process);
    if (causes.len) {
        write_caption(page, INK_BOLD, "Causes");
        write_tallies(page, &causes);
    }
}

static void write_pauses(struct page *page, const struct process_stats *process)
{
    const struct histogram *pauses = &process->pauses;
    const char *none = words_no_pauses(process);
    if (none) {
        write_line(page, "Pauses", none);
        return;
    }
    const char *count = words_count(page->arena, pauses->count, process->pauses_lower_bound);
    const char *too_short = words_short_pauses(page->arena, process);
    if (too_short) {
        write_line(page, "Pauses", arena_printf(page->arena, "%s, %s", count, too_short));
        return;
    }
    write_caption(page, INK_BOLD, "Pauses");
    page_put(page, INK_PLAIN, "%s, taking %s", count, narrow_duration(pauses->total_ns).text);
    if (process->duration_ns)
        page_put(page, INK_ACCENT, " (%s of the time)",
                 narrow_share(pauses->total_ns, process->duration_ns).text);
    page_end_line(page);
    page_paragraph(page, INK_PLAIN, MARGIN,
                   arena_printf(page->arena, "p50 %s, p99 %s, max %s",
                                narrow_duration(histogram_quantile(pauses, 0.5)).text,
                                narrow_duration(histogram_quantile(pauses, 0.99)).text,
                                narrow_duration(pauses->max_ns).text));
    string_vec parts = words_pause_time(page->arena, &process->pause_time);
    if (parts.len)
        page_list(page, INK_PLAIN, MARGIN, &parts);
}

static void write_heap(struct page *page, const struct process_stats *process)
{
    string_vec parts = words_heap(page->arena, process);
    if (!parts.len)
        return;
    write_caption(page, INK_BOLD, "Heap");
    page_list(page, INK_PLAIN, MARGIN, &parts);
}

static void write_warnings(struct page *page, const char *caption, string_vec lines)
{
    vec_each(line, &lines) {
        write_caption(page, INK_WARNING, line == lines.at ? caption : "");
        page_paragraph(page, INK_PLAIN, MARGIN, *line);
    }
}

static void write_distorted_spans(struct page *page, const struct histogram *spans,
                                  const char *noun)
{
    if (spans->count)
        page_paragraph(page, INK_PLAIN, MARGIN,
                       arena_printf(page->arena, "%s taking %s, p50 %s, max %s",
                                    words_counted(page->arena, spans->count, noun),
                                    narrow_duration(spans->total_ns).text,
                                    narrow_duration(histogram_quantile(spans, 0.5)).text,
                                    narrow_duration(spans->max_ns).text));
}

static void write_distorted(struct page *page, const struct distorted *distorted)
{
    if (!distorted->collections && !distorted->pauses.count && !distorted->roots.count)
        return;
    const char *subject = distorted->collections
                              ? words_counted(page->arena, distorted->collections, "collection")
                              : "work";
    write_caption(page, INK_WARNING, "Distorted");
    page_paragraph(
        page, INK_PLAIN, MARGIN,
        arena_printf(
            page->arena,
            "%s slowed by hot probes, left out of the other times and histograms:", subject));
    write_distorted_spans(page, &distorted->pauses, "pause");
    /* For most collectors the outermost phase is the pause. */
    if (distorted->roots.count != distorted->pauses.count ||
        distorted->roots.total_ns != distorted->pauses.total_ns)
        write_distorted_spans(page, &distorted->roots, "outermost phase");
}

static void write_other_roles(struct page *page, const struct process_stats *process)
{
    string_vec items = words_other_roles(page->arena, process);
    if (!items.len)
        return;
    write_caption(page, INK_BOLD, "Not pauses");
    page_list(page, INK_PLAIN, MARGIN, &items);
}

static void write_coverage(struct page *page, const struct process_stats *process)
{
    const char *warning = words_coverage(process);
    if (!warning)
        return;
    write_caption(page, INK_WARNING, "Coverage");
    page_paragraph(page, INK_PLAIN, MARGIN, warning);
}

static void write_missing(struct page *page, const struct process_stats *process)
{
    missing_vec groups = words_missing(page->arena, process);
    vec_each(group, &groups) {
        vec_each(name, &group->names)
            *name = text_fit(page->arena, *name, PAGE_WIDTH - MARGIN - 1);
        write_caption(page, INK_WARNING, group == groups.at ? "Missing" : "");
        page_list(page, INK_PLAIN, MARGIN, &group->names);
        page_paragraph(page, INK_DIM, MARGIN + 2, group->reason);
    }
}

static void write_not_run(struct page *page, const struct process_stats *process)
{
    string_vec paths = words_not_run(page->arena, process);
    if (!paths.len)
        return;
    write_caption(page, INK_DIM, "Did not run");
    page_list(page, INK_DIM, MARGIN, &paths);
}

static void write_gauges(struct page *page, const struct process_stats *process)
{
    string_vec items = words_gauges(page->arena, process);
    if (items.len)
        write_line(page, "Latest", text_join(page->arena, &items, ", "));
}

static void write_process(struct page *page, const struct snapshot *snapshot,
                          const struct process_stats *process)
{
    write_heading(page, snapshot, process);
    write_collections(page, process);
    write_pauses(page, process);
    write_warnings(page, "Still open", words_open_pauses(page->arena, process));
    write_warnings(page, "Warning", words_warnings(page->arena, process));
    write_distorted(page, &process->distorted);
    write_other_roles(page, process);
    write_heap(page, process);
    write_gauges(page, process);
    table_findings(page, &process->assessment);
    table_phases(page, process);
    if (process->has_pauses && !histogram_is_below_probe_cost(&process->pauses))
        table_histogram(page, "PAUSE LENGTH", &process->pauses);
    table_modes(page, process);
    page_end_line(page);
    write_coverage(page, process);
    write_not_run(page, process);
    write_missing(page, process);
    write_warnings(page, "Lost", words_losses(page->arena, process));
    write_line(page, "Overhead", words_overhead(page->arena, process));
}

void table_write(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    struct arena arena = {0};
    struct page page = {
        .out = out, .arena = &arena, .color = style->color, .verbose = style->verbose};
    if (!snapshot->processes.len)
        page_paragraph(&page, INK_PLAIN, 0, "No process was traced.");
    const char *untraced = words_untraced(&arena, snapshot);
    if (untraced) {
        write_warnings(&page, "Warning", (string_vec){&untraced, 1, 1});
        page_end_line(&page);
    }
    vec_each(process, &snapshot->processes) {
        if (process != snapshot->processes.at)
            page_end_line(&page);
        write_process(&page, snapshot, process);
        arena_release(&arena);
    }
    /* Another report follows an interval. */
    if (snapshot->is_interval)
        page_end_line(&page);
    arena_release(&arena);
}
