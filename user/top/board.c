#include "top/board.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/process_figures.h"
#include "model/services.h"
#include "report/common/process_words.h"

#define NARROWEST_NAME 7

enum column {
    PID,
    PROCESS,
    SERVICE,
    RUNTIME,
    PAUSED,
    RATE,
    LONGEST,
    WAITING,
    HEAP,
    COST,
    FINDING,
    COLUMNS,
};

struct row {
    const char *cells[COLUMNS];
};

typedef VEC(struct row) row_vec;

static const struct row headings = {{"PID", "PROCESS", "SERVICE", "RUNTIME", "PAUSED", "GC/S",
                                     "LONGEST", "WAITING", "HEAP", "COST", "FINDING"}};

const char *board_order_name(enum board_order order)
{
    static const enum column columns[BOARD_ORDERS] = {PAUSED, LONGEST, RATE, WAITING, HEAP};
    return headings.cells[columns[order]];
}

static double figure(const struct process_stats *process, enum board_order order)
{
    switch (order) {
    case BY_LONGEST:
        return process_pause_quantile(process, 1).value;
    case BY_RATE:
        return process_collection_rate(process).value;
    case BY_WAITING:
        return process_waiting_ns(process).value;
    case BY_HEAP:
        return (double)process->heap.live_bytes;
    default:
        return process_paused_share(process);
    }
}

static int by_figure(const void *a, const void *b, void *context)
{
    enum board_order order = *(enum board_order *)context;
    return ORDER(figure(b, order), figure(a, order)) ?: process_worst_first(a, b);
}

void board_sort(struct snapshot *snapshot, enum board_order order)
{
    process_vec *processes = &snapshot->processes;
    snapshot->services.len = 0;
    if (processes->len)
        qsort_r(processes->at, processes->len, sizeof(*processes->at), by_figure, &order);
}

static struct row row_of(struct arena *arena, const struct process_stats *process)
{
    struct process_cells cells = process_cells(arena, process);
    return (struct row){
        {arena_printf(arena, "%d", process->labels.pid), cells.name,
         text_printable(arena, process->labels.service ?: "-"),
         text_printable(arena, process->labels.runtime ?: "-"),
         arena_strdup(arena, cells.paused.text), arena_strdup(arena, cells.rate.text),
         arena_strdup(arena, cells.longest.text), arena_strdup(arena, cells.waiting.text),
         arena_strdup(arena, cells.heap.text), arena_strdup(arena, cells.cost.text),
         cells.finding ?: ""}};
}

/* Narrows the process and service columns to fit. Any excess is at the end, in the finding. */
static void fit_widths(const row_vec *rows, size_t room, size_t *widths)
{
    size_t total = COLUMNS;
    for (size_t column = 0; column < COLUMNS; column++) {
        vec_each(row, rows)
            widths[column] = MAX(widths[column], text_width(row->cells[column]));
        total += widths[column] + (column > RUNTIME);
    }
    for (; total > room && MAX(widths[PROCESS], widths[SERVICE]) > NARROWEST_NAME; total--)
        widths[widths[SERVICE] >= widths[PROCESS] ? SERVICE : PROCESS]--;
}

static const char *line_of(struct arena *arena, const struct row *row, const size_t *widths)
{
    const char *line = "";
    for (size_t column = 0; column < FINDING; column++) {
        const char *cell = text_fit(arena, row->cells[column], widths[column]);
        int padding = (int)gained(widths[column], text_width(cell));
        bool is_name = column > PID && column <= RUNTIME;
        line = arena_printf(arena, "%s%*s%s%*s", line,
                            (column > PID) + (column > PAUSED) + (is_name ? 0 : padding), "", cell,
                            is_name ? padding : 0, "");
    }
    return *row->cells[FINDING] ? arena_printf(arena, "%s  %s", line, row->cells[FINDING]) : line;
}

string_vec board_lines(struct arena *arena, const struct snapshot *snapshot, size_t width)
{
    row_vec rows = {0};
    vec_push(arena, &rows, headings);
    vec_each(process, &snapshot->processes)
        vec_push(arena, &rows, row_of(arena, process));
    size_t widths[COLUMNS] = {0};
    fit_widths(&rows, width, widths);
    string_vec lines = {0};
    vec_each(row, &rows)
        vec_push(arena, &lines, line_of(arena, row, widths));
    return lines;
}
