/* A row for each process of a service. */
#include <sys/param.h>

#include "model/process_figures.h"
#include "report/common/process_words.h"
#include "report/common/words.h"
#include "report/text/listing.h"
#include "report/text/table.h"

#define FEWEST_ROWS 4

static struct listing_row row_of(struct page *page, const struct process_stats *process)
{
    struct process_cells cells = process_cells(page->arena, process);
    return (struct listing_row){
        .name = arena_printf(page->arena, "%d %s", process->labels.pid, cells.name),
        .note = cells.finding,
        .cells = {narrow_duration(process->duration_ns), cells.collections, cells.paused,
                  cells.longest, cells.waiting, cells.heap}};
}

void table_members(struct page *page, const struct service *service, size_t room)
{
    size_t idle = service->members.len - service->busy, shown = service->busy;
    size_t other_lines = 2 + (idle > 0);
    if (!page->verbose && other_lines + shown > room)
        shown = MIN(shown, MAX(FEWEST_ROWS, gained(room, other_lines + 1)));
    listing_vec rows = {0};
    if (shown)
        vec_push(
            page->arena, &rows,
            {.name = "PROCESS",
             .ink = INK_DIM,
             .cells = {{"TRACED"}, {"COUNT"}, {"PAUSED"}, {"LONGEST"}, {"WAITING"}, {"HEAP"}}});
    struct figure collections = {0};
    for (size_t i = 0; i < service->busy; i++) {
        if (i < shown)
            vec_push(page->arena, &rows, row_of(page, service->members.at[i]));
        else
            collections = figure_sum(collections, process_collection_count(service->members.at[i]));
    }
    if (shown < service->busy)
        vec_push(page->arena, &rows,
                 {.name = arena_printf(page->arena, "(%zu more, with %s collections; -v shows all)",
                                       service->busy - shown,
                                       figure_words(page->arena, collections, UNIT_COUNT)),
                  .ink = INK_DIM});
    if (idle)
        vec_push(page->arena, &rows,
                 {.name = arena_printf(page->arena, "(%s)", words_idle(page->arena, idle)),
                  .ink = INK_DIM});
    listing_write(page, &rows);
}
