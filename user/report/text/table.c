/* The order of the table's parts, and the room that each gets. */
#include "report/text/table.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/services.h"
#include "report/common/words.h"

/* The lines that one process or one service takes without -v, modes aside. */
#define PROCESS_LINES 40
#define SERVICE_LINES 50
#define NAME_WIDTH 24

struct table {
    struct page page;
    const struct snapshot *snapshot;
    bool headlines_only;
};

static const char *shown(struct page *page, const char *name)
{
    return text_fit_middle(page->arena, text_printable(page->arena, name), NAME_WIDTH);
}

/* Fits a command to the room, dropping the folders of the program and its script first. */
static const char *shortened(struct arena *arena, const char *command, size_t room)
{
    char *text = text_printable(arena, command), *word = text;
    for (int words = 0; words < 2 && *word == '/' && text_width(text) > room; words++) {
        const char *name = (char *)memrchr(word, '/', strcspn(word, " ")) + 1;
        memmove(word, name, strlen(name) + 1);
        word += strcspn(word, " ");
        word += *word == ' ';
    }
    return text_fit_middle(arena, text, room);
}

/* `members` is 0 for a single process. */
static void write_heading(struct table *table, const struct process_stats *process, size_t members)
{
    struct page *page = &table->page;
    const struct snapshot *snapshot = table->snapshot;
    struct human traced = narrow_duration(members ? snapshot->duration_ns : process->duration_ns);
    string_vec facts = {0};
    if (process->labels.service)
        vec_push(page->arena, &facts,
                 arena_printf(page->arena, "in %s", shown(page, process->labels.service)));
    vec_push(page->arena, &facts,
             process->labels.runtime ? shown(page, process->labels.runtime) : "no runtime");
    if (members)
        vec_push(page->arena, &facts, arena_printf(page->arena, "%zu processes", members));
    vec_push(page->arena, &facts,
             snapshot->is_interval ? arena_printf(page->arena, "%s from %s", traced.text,
                                                  human_time(snapshot->started_unix_ns, 1).text)
                                   : arena_printf(page->arena, "traced for %s", traced.text));
    const char *tail = arena_printf(page->arena, "(%s)", text_join(page->arena, &facts, ", "));
    const char *command = process->labels.command && *process->labels.command
                              ? process->labels.command
                              : process->labels.name;
    if (page->lines)
        page_end_line(page);
    if (!members)
        page_put(page, INK_BOLD, "PID %d  ", process->labels.pid);
    size_t room = gained(PAGE_WIDTH, page->column + 2 + text_width(tail));
    if (command)
        page_put(page, INK_BOLD, "%s  ", shortened(page->arena, command, MAX(room, NAME_WIDTH)));
    page_put(page, INK_PLAIN, "%s", tail);
    page_end_line(page);
    page_end_line(page);
}

/* How many lines are free before line `last`, once the footer has its own. */
static size_t room_until(const struct page *page, const struct process_stats *process, size_t last)
{
    struct page trial = {.arena = page->arena, .lines = page->lines};
    table_footer(&trial, process);
    return gained(last, trial.lines);
}

static void write_process(struct table *table, const struct process_stats *process)
{
    struct page *page = &table->page;
    size_t last = page->lines + PROCESS_LINES;
    write_heading(table, process, 0);
    table_headline(page, process, 0, 0);
    if (table->headlines_only)
        return;
    table_phases(page, process, room_until(page, process, last));
    if (page->verbose && process->has_pauses && !words_short_pauses(page->arena, process))
        table_histogram(page, &process->pauses);
    table_modes(page, process);
    table_footer(page, process);
}

static void write_service(struct table *table, const struct service *service)
{
    struct page *page = &table->page, trial = {.arena = page->arena};
    const struct process_stats *sum = &service->sum;
    size_t last = page->lines + SERVICE_LINES;
    write_heading(table, sum, service->members.len);
    table_headline(page, sum, service->members.at[0]->labels.pid, table->snapshot->duration_ns);
    if (table->headlines_only)
        return;
    table_members(&trial, service, SIZE_MAX);
    table_phases(page, sum, gained(room_until(page, sum, last), trial.lines));
    table_members(page, service, room_until(page, sum, last));
    table_modes(page, sum);
    table_footer(page, sum);
}

static void write_services(struct table *table)
{
    struct page *page = &table->page;
    size_t idle = 0;
    vec_each(service, &table->snapshot->services) {
        if (!service->busy && service != table->snapshot->services.at)
            idle += service->members.len;
        else if (service->members.len > 1)
            write_service(table, service);
        else if (!page->verbose)
            write_process(table, service->members.at[0]);
    }
    if (!idle || page->verbose)
        return;
    page_end_line(page);
    page_paragraph(page, INK_DIM, 0,
                   arena_printf(page->arena, "Of other services and runtimes: %s.",
                                words_idle(page->arena, idle)));
}

static void write_table(FILE *out, const struct snapshot *snapshot, const struct style *style,
                        bool headlines_only)
{
    struct arena arena = {0};
    struct table table = {{.out = out,
                           .arena = &arena,
                           .color = style->color,
                           .verbose = style->verbose,
                           .all_phases = style->all_phases},
                          snapshot,
                          headlines_only};
    if (!snapshot->processes.len)
        page_paragraph(&table.page, INK_PLAIN, 0, "No process was traced.");
    table_warning(&table.page, "Warning", words_untraced(&arena, snapshot));
    if (services_are_shown(snapshot))
        write_services(&table);
    for (size_t i = 0; i < snapshot->processes.len; i++) {
        if (style->verbose || !services_are_shown(snapshot))
            write_process(&table, &snapshot->processes.at[i]);
        arena_release(&arena);
    }
    /* Another report follows an interval. */
    if (snapshot->is_interval)
        page_end_line(&table.page);
    arena_release(&arena);
}

void table_write(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    write_table(out, snapshot, style, false);
}

void table_write_headlines(FILE *out, const struct snapshot *snapshot)
{
    write_table(out, snapshot, &(struct style){0}, true);
}
