/* The parts of the table that say what is allocated, and what stays: --alloc and --types. */
#include "report/text/table.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/allocations.h"
#include "model/phase_figures.h"
#include "model/process_figures.h"
#include "model/types.h"
#include "report/common/memory_words.h"
#include "report/common/words.h"
#include "report/text/listing.h"

#define TOP_ROWS 15
#define TOP_SAMPLED 10
#define TOP_RANKED 6
#define TYPE_WIDTH 28
#define NAME_WIDTH 32
#define INDENT 2
#define LEAST_SHARE 0.002

static void warn_of_partial_rows(struct page *page, const struct process_stats *process)
{
    const char *warning = words_partial_rows(page->arena, process);
    if (warning)
        page_paragraph(page, INK_WARNING, 0, arena_printf(page->arena, "%s.", warning));
}

static struct human cell(const char *text)
{
    struct human result;
    snprintf(result.text, sizeof(result.text), "%s", text);
    return result;
}

static struct human bytes_cell(struct page *page, uint64_t bytes, bool is_estimated)
{
    return cell(words_bytes(page->arena, bytes, is_estimated));
}

static struct human count_cell(uint64_t count, bool is_estimated, struct arena *arena)
{
    return cell(arena_printf(arena, "%s%s", is_estimated ? "~" : "", narrow_count(count).text));
}

/* The end of a name says most. A cell has room for few characters that take several bytes. */
static struct human type_name_cell(struct arena *arena, const char *type)
{
    const char *name = words_type(arena, type);
    for (const char *dot; strlen(name) > TYPE_WIDTH && (dot = strchr(name, '.')) && dot[1];)
        name = dot + 1;
    size_t width = TYPE_WIDTH;
    while (strlen(text_fit(arena, name, width)) >= sizeof(struct human))
        width--;
    return cell(text_fit(arena, name, width));
}

/* Without the folders of a Go package, or the start of a Java one, if the name is long. */
static const char *short_name(const char *name)
{
    for (const char *slash;
         strlen(name) > NAME_WIDTH && (slash = memchr(name, '/', strcspn(name, "([$")));)
        name = slash + 1;
    for (const char *dot; strlen(name) > NAME_WIDTH && islower((unsigned char)*name) &&
                          (dot = strchr(name, '.')) && strchr(dot + 1, '.');)
        name = dot + 1;
    return name;
}

static struct listing_row line_row(struct arena *arena, const char *function, const char *file,
                                   uint32_t line)
{
    return (struct listing_row){words_name(arena, function), words_place(arena, file, line),
                                .ink = INK_PLAIN};
}

static bool is_slight(const struct page *page, uint64_t bytes, uint64_t total)
{
    return !page->verbose && (double)bytes < LEAST_SHARE * (double)total;
}

static void write_lines(struct page *page, const struct process_stats *process)
{
    struct arena *arena = page->arena;
    listing_vec rows = {0};
    vec_push(arena, &rows,
             {"ALLOCATED BY", .ink = INK_DIM,
              .cells = {{"COUNT"}, {"REQUESTED"}, {"ALLOCATED"}, {"GROWN"}}});
    for (size_t i = 0; i < MIN(process->modes.allocations.len, TOP_ROWS); i++) {
        const struct allocation *site = &process->modes.allocations.at[i];
        struct human *cells =
            vec_push(arena, &rows, line_row(arena, site->function, site->file, site->line))->cells;
        cells[0] = count_cell(site->count, site->is_estimated, arena);
        cells[1] = bytes_cell(page, site->requested_bytes, site->is_estimated);
        cells[2] = bytes_cell(page, site->allocated_bytes, site->is_estimated);
        cells[3] = bytes_cell(page, site->grown_bytes, site->is_estimated);
    }
    listing_add_rest(arena, &rows, 0, gained(process->modes.allocations.len, TOP_ROWS), "line");
    listing_write(page, &rows);
}

static void write_sampled_lines(struct page *page, const struct process_stats *process)
{
    struct arena *arena = page->arena;
    allocation_vec lines = allocations_by_line(arena, &process->modes.allocations);
    size_t most = page->verbose ? 3 * TOP_SAMPLED : TOP_SAMPLED;
    uint64_t total = allocations_total(&process->modes.allocations);
    while (most > 1 &&
           (most > lines.len || is_slight(page, lines.at[most - 1].allocated_bytes, total)))
        most--;
    listing_vec rows = {0};
    vec_push(arena, &rows,
             {"ALLOCATED BY", .ink = INK_DIM, .cells = {{"TYPE"}, {"BYTES"}, {"SHARE"}}});
    for (size_t i = 0; i < MIN(lines.len, most); i++) {
        const struct allocation *site = &lines.at[i];
        const struct source_frame *caller = allocation_caller(site);
        struct human *cells =
            vec_push(arena, &rows,
                     line_row(arena, short_name(site->function), site->file, site->line))
                ->cells;
        cells[0] = type_name_cell(arena, site->type);
        cells[1] = bytes_cell(page, site->allocated_bytes, true);
        cells[2] = narrow_share(site->allocated_bytes, total);
        if (caller)
            vec_push(arena, &rows,
                     line_row(arena,
                              arena_printf(arena, "most for %s", short_name(caller->function)),
                              caller->file, caller->line))
                ->indent = INDENT;
    }
    listing_add_rest(arena, &rows, 0, gained(lines.len, most), "line");
    listing_write(page, &rows);
}

static void write_allocated_types(struct page *page, const struct process_stats *process)
{
    struct arena *arena = page->arena;
    type_vec types = types_by_bytes(arena, process, false);
    size_t most = page->verbose ? TOP_ROWS : TOP_RANKED;
    uint64_t total = allocations_total(&process->modes.allocations);
    while (most > 1 &&
           (most > types.len || is_slight(page, types.at[most - 1].allocated_bytes, total)))
        most--;
    listing_vec rows = {0};
    vec_push(arena, &rows, {"ALLOCATED, BY TYPE", .ink = INK_DIM, .cells = {{"BYTES"}, {"SHARE"}}});
    for (const struct type_stats *type = types.at; rows.len <= MIN(types.len, most); type++)
        vec_push(
            arena, &rows,
            {words_type(arena, type->name), .cells = {bytes_cell(page, type->allocated_bytes, true),
                                                      narrow_share(type->allocated_bytes, total)}});
    listing_add_rest(arena, &rows, 0, gained(types.len, most), "type");
    if (types.len)
        listing_write(page, &rows);
}

static void write_allocations(struct page *page, const struct process_stats *process)
{
    const char *basis = words_allocation_basis(page->arena, process);
    (allocations_are_sampled(process) ? write_sampled_lines : write_lines)(page, process);
    write_allocated_types(page, process);
    if (basis)
        page_paragraph(page, INK_DIM, 0, basis);
    warn_of_partial_rows(page, process);
}

static void write_heap(struct page *page, type_vec types)
{
    struct arena *arena = page->arena;
    bool is_by_line = types.at->function;
    size_t most = page->verbose ? 3 * TOP_SAMPLED : TOP_SAMPLED, shown = 0;
    uint64_t total = types_live_bytes(&types);
    listing_vec rows = {0};
    vec_push(arena, &rows,
             {is_by_line ? "IN USE, BY LINE" : "IN THE OLD GENERATION, BY TYPE", .ink = INK_DIM,
              .cells = {cell(is_by_line ? "TYPE" : "OBJECTS"), {"BYTES"}, {"SHARE"}, {"GREW BY"}}});
    vec_each(type, &types) {
        const char *growth = words_growth(arena, type, total);
        if (shown >= (*growth ? 2 * most : most) ||
            (!*growth && is_slight(page, type->live_bytes, total)))
            continue;
        struct human *cells =
            vec_push(arena, &rows,
                     line_row(arena, type->function ? short_name(type->function) : type->name,
                              type->file, type->line))
                ->cells;
        cells[0] =
            is_by_line ? type_name_cell(arena, type->name) : count_cell(type->live, true, arena);
        cells[1] = bytes_cell(page, type->live_bytes, true);
        cells[2] = narrow_share(type->live_bytes, total);
        cells[3] = cell(growth);
        shown++;
    }
    listing_add_rest(arena, &rows, 0, types.len - shown, is_by_line ? "line" : "type");
    listing_write(page, &rows);
    page_paragraph(page, INK_DIM, 0, words_heap_basis(types.at));
}

static struct human type_cell(uint64_t count, uint64_t collections)
{
    return collections ? narrow_average(figure_exact((double)count / (double)collections))
                       : narrow_count(count);
}

/* Gives totals if `collections` is 0. */
static void add_types(struct arena *arena, listing_vec *rows, const struct process_stats *process,
                      uint64_t collections)
{
    const char *title = collections ? "TYPE, PER COLLECTION" : "TYPE";
    vec_push(
        arena, rows,
        {title, .ink = INK_DIM,
         .cells = {{"PROMOTED"}, {"THEIR SIZE"}, {"FREED YOUNG"}, {"FREED AGED"}, {"FREED OLD"}}});
    for (size_t i = 0; i < MIN(process->modes.types.len, TOP_ROWS); i++) {
        const struct type_stats *type = &process->modes.types.at[i];
        vec_push(arena, rows,
                 {words_name(arena, type->name),
                  .cells = {type_cell(type->promoted, collections),
                            human_bytes(type->promoted_bytes / MAX(collections, 1)),
                            type_cell(type->freed_young, collections),
                            type_cell(type->freed_aged, collections),
                            type_cell(type->freed_old, collections)}});
    }
}

static void write_ranking(struct page *page, const char *title, struct type_ranking ranking)
{
    size_t most = page->verbose ? TOP_ROWS : TOP_RANKED;
    listing_vec rows = {0};
    vec_push(page->arena, &rows, {title, .ink = INK_DIM, .cells = {{"OBJECTS"}, {"SHARE"}}});
    for (size_t i = 0; i < MIN(ranking.rows.len, most); i++) {
        const struct tally *type = &ranking.rows.at[i];
        vec_push(page->arena, &rows,
                 {words_name(page->arena, type->name),
                  .cells = {narrow_count(type->count), narrow_share(type->count, ranking.total)}});
    }
    listing_add_rest(page->arena, &rows, 0, gained(ranking.rows.len, most), "type");
    if (ranking.total)
        listing_write(page, &rows);
}

static void write_fates(struct page *page, const struct process_stats *process)
{
    struct figure collections = process_collection_count(process);
    listing_vec rows = {0};
    add_types(page->arena, &rows, process, 0);
    listing_add_rest(page->arena, &rows, 0, gained(process->modes.types.len, TOP_ROWS), "type");
    if (figure_is_whole(collections) && collections.value > 0 &&
        hot_coverage(process).of_time >= 1) {
        vec_push(page->arena, &rows, {.name = ""});
        add_types(page->arena, &rows, process, figure_number(collections));
    }
    listing_write(page, &rows);
    warn_of_partial_rows(page, process);
}

void table_memory(struct page *page, const struct process_stats *process)
{
    type_vec live = types_by_bytes(page->arena, process, true);
    if (process->modes.allocations.len)
        write_allocations(page, process);
    if (live.len)
        write_heap(page, live);
    if (types_have_fates(process))
        write_fates(page, process);
    if (!types_have_garbage(process))
        return;
    write_ranking(page, "CYCLIC GARBAGE, BY TYPE", types_by_garbage(page->arena, process));
    warn_of_partial_rows(page, process);
    write_ranking(page, "LIVE TRACKED OBJECTS, BY TYPE", types_by_live(page->arena, process));
}
