#include "top/view.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "findings/assess.h"
#include "report/text/event_line.h"
#include "report/text/table.h"
#include "top/screen.h"

#define FRAME_ROWS 3 /* the title, the headings and the keys */

/* The row of the chosen process; the number of processes if it is not among them. */
static size_t row_of(const struct view *view)
{
    size_t row = 0;
    while (row < view->shown.processes.len &&
           !labels_are_of_one_target(&view->shown.processes.at[row].labels, &view->chosen))
        row++;
    return row;
}

void view_release(struct view *view)
{
    snapshot_release(&view->shown);
    recent_release(&view->recent);
}

void view_update(struct view *view, const struct snapshot *now)
{
    struct snapshot *shown = &view->shown;
    snapshot_release(shown);
    *shown = (struct snapshot){.is_interval = true, .untraced = now->untraced};
    vec_each(process, &now->processes) {
        struct process_stats interval =
            recent_interval(&view->recent, &shown->arena, process, now->duration_ns);
        shown->duration_ns = MAX(shown->duration_ns, interval.duration_ns);
        vec_push(&shown->arena, &shown->processes, interval);
    }
    assess_processes(shown, view->catalog);
    board_sort(shown, view->order);
}

static size_t chosen_row(const struct view *view)
{
    size_t row = row_of(view);
    return row < view->shown.processes.len ? row : 0;
}

static void choose(struct view *view, size_t row)
{
    const process_vec *processes = &view->shown.processes;
    if (!processes->len)
        return;
    const struct process_labels *labels = &processes->at[MIN(row, processes->len - 1)].labels;
    view->chosen =
        (struct process_labels){.pid = labels->pid, .started_unix_ns = labels->started_unix_ns};
}

static void move(struct view *view, size_t rows, bool is_down)
{
    size_t from = view->is_open ? view->scrolled : chosen_row(view);
    size_t to = is_down ? from + rows : gained(from, rows);
    if (view->is_open)
        view->scrolled = to;
    else
        choose(view, to);
}

bool view_press(struct view *view, int key)
{
    view->failure = (struct error){0};
    if (key == PRESSED_UP || key == PRESSED_DOWN)
        move(view, 1, key == PRESSED_DOWN);
    if (key == PRESSED_PAGE_UP || key == PRESSED_PAGE_DOWN)
        move(view, gained(screen_size().rows, FRAME_ROWS), key == PRESSED_PAGE_DOWN);
    if (key == PRESSED_BACK || (key == PRESSED_ENTER && !view->is_open)) {
        choose(view, chosen_row(view));
        view->is_open = key == PRESSED_ENTER && view->shown.processes.len;
        view->scrolled = 0;
    }
    for (enum board_order order = 0; !view->is_open && order < BOARD_ORDERS; order++) {
        if (key != tolower(*board_order_name(order)))
            continue;
        view->order = order;
        view->chosen = (struct process_labels){0};
        board_sort(&view->shown, order);
    }
    return key != 'q' && key != 'Q';
}

static void draw_list(struct view *view, struct arena *arena, struct screen_size size)
{
    const struct snapshot *shown = &view->shown;
    string_vec lines = board_lines(arena, shown, size.columns);
    size_t room = gained(size.rows, FRAME_ROWS), chosen = chosen_row(view);
    view->scrolled = MAX(MIN(view->scrolled, chosen), gained(chosen + 1, room));
    screen_put(0,
               arena_printf(arena, "gctrace top: %zu process%s in the last %s, by %s%s",
                            shown->processes.len, shown->processes.len == 1 ? "" : "es",
                            human_duration(shown->duration_ns).text, board_order_name(view->order),
                            shown->untraced ? "; some could not be traced" : ""),
               false);
    screen_put(1, lines.at[0], false);
    for (size_t i = 0; i < room && view->scrolled + i < shown->processes.len; i++)
        screen_put(2 + i, lines.at[1 + view->scrolled + i], view->scrolled + i == chosen);
}

static void write_details(FILE *out, struct view *view)
{
    size_t row = row_of(view);
    if (row == view->shown.processes.len) {
        fprintf(out, "PID %d has gone.\n", view->chosen.pid);
        return;
    }
    struct snapshot alone = {.processes = {&view->shown.processes.at[row], 1, 1}};
    table_write(out, &alone, &(struct style){0});
    const struct process_labels *labels = &alone.processes.at->labels;
    const struct pause_event *pause = recent_pause(&view->recent, labels, 0);
    fprintf(out, "\nRecent pauses of %s or more%s\n", human_duration(VIEW_LEAST_PAUSE_NS).text,
            pause ? "" : ": none");
    for (size_t i = 0; (pause = recent_pause(&view->recent, labels, i)); i++)
        event_line_text(out, labels, pause);
}

static void draw_details(struct view *view, struct arena *arena, struct screen_size size)
{
    char *text = NULL;
    size_t length, room = gained(size.rows, 1);
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return;
    write_details(out, view);
    fclose(out);
    string_vec lines = {0};
    for (char *rest = text; rest && *rest;)
        vec_push(arena, &lines, strsep(&rest, "\n"));
    view->scrolled = MIN(view->scrolled, gained(lines.len, room));
    for (size_t i = 0; i < room && view->scrolled + i < lines.len; i++)
        screen_put(i, lines.at[view->scrolled + i], false);
    free(text);
}

void view_draw(struct view *view)
{
    if (!screen_is_ready())
        return;
    struct arena arena = {0};
    struct screen_size size = screen_size();
    screen_erase();
    (view->is_open ? draw_details : draw_list)(view, &arena, size);
    const char *keys =
        view->is_open ? "Esc back  Up, Down scroll  q quit"
                      : "Enter open  Sort: p paused  l longest  g GC/s  w waiting  h heap  q quit";
    screen_put(gained(size.rows, 1),
               *view->failure.what ? text_printable(&arena, view->failure.what) : keys, true);
    screen_show();
    arena_release(&arena);
}
