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

/* The figures reach back between one and two of these. */
#define WINDOW_NS (10 * NS_PER_S)
#define KEPT_PAUSES 10
#define FRAME_ROWS 3 /* the title, the headings and the keys */

struct pause_lines {
    struct process_key key;
    char *lines[KEPT_PAUSES]; /* a ring, from malloc */
    size_t count;
};

static struct process_key key_of(const struct process_stats *process)
{
    return (struct process_key){process->pid, process->started_unix_ns};
}

static bool is_same(struct process_key a, struct process_key b)
{
    return a.pid == b.pid && a.started_unix_ns == b.started_unix_ns;
}

/* The number of processes if it is not among them. */
static size_t row_of(const struct view *view, struct process_key key)
{
    size_t row = 0;
    while (row < view->shown.processes.len && !is_same(key_of(&view->shown.processes.at[row]), key))
        row++;
    return row;
}

static struct pause_lines *pauses_of(const struct view *view, struct process_key key)
{
    vec_each(known, &view->pauses)
        if (is_same((*known)->key, key))
            return *known;
    return NULL;
}

static void forget_exited(struct view *view)
{
    for (size_t i = view->pauses.len; i-- > 0;) {
        struct pause_lines *pauses = view->pauses.at[i];
        if (row_of(view, pauses->key) < view->shown.processes.len)
            continue;
        for (size_t line = 0; line < KEPT_PAUSES; line++)
            free(pauses->lines[line]);
        arena_drop(&view->arena, pauses);
        view->pauses.at[i] = view->pauses.at[--view->pauses.len];
    }
}

void view_release(struct view *view)
{
    snapshot_release(&view->shown);
    snapshot_release(&view->older);
    snapshot_release(&view->newer);
    forget_exited(view);
    arena_release(&view->arena);
}

void view_update(struct view *view, struct snapshot *now)
{
    snapshot_release(&view->shown);
    snapshot_since(&view->shown, now, &view->older);
    view->shown.untraced = now->untraced;
    assess_processes(&view->shown, view->catalog);
    board_sort(&view->shown, view->order);
    forget_exited(view);
    if (now->duration_ns - view->newer.duration_ns < WINDOW_NS) {
        snapshot_release(now);
        return;
    }
    snapshot_release(&view->older);
    view->older = view->newer;
    view->newer = *now;
}

void view_add_pause(struct view *view, const struct process_stats *process,
                    const struct pause_event *pause)
{
    struct pause_lines *pauses =
        pauses_of(view, key_of(process))
            ?: *vec_push(&view->arena, &view->pauses, arena_new(&view->arena, struct pause_lines));
    pauses->key = key_of(process);
    char **line = &pauses->lines[pauses->count++ % KEPT_PAUSES];
    free(*line);
    *line = NULL;
    size_t size;
    FILE *out = open_memstream(line, &size);
    if (out) {
        event_line_text(out, process, pause);
        fclose(out);
    }
}

static size_t chosen_row(const struct view *view)
{
    size_t row = row_of(view, view->chosen);
    return row < view->shown.processes.len ? row : 0;
}

static void choose(struct view *view, size_t row)
{
    const process_vec *processes = &view->shown.processes;
    if (processes->len)
        view->chosen = key_of(&processes->at[MIN(row, processes->len - 1)]);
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
        view->chosen = (struct process_key){0};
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

static void write_details(FILE *out, const struct view *view)
{
    size_t row = row_of(view, view->chosen);
    if (row == view->shown.processes.len) {
        fprintf(out, "PID %d has gone.\n", view->chosen.pid);
        return;
    }
    struct snapshot alone = {.processes = {&view->shown.processes.at[row], 1, 1}};
    table_write(out, &alone, &(struct style){0});
    const struct pause_lines *pauses = pauses_of(view, view->chosen);
    fprintf(out, "\nRecent pauses of %s or more%s\n", human_duration(VIEW_LEAST_PAUSE_NS).text,
            pauses ? "" : ": none");
    for (size_t i = 0; pauses && i < MIN(pauses->count, KEPT_PAUSES); i++)
        fputs(pauses->lines[(pauses->count - 1 - i) % KEPT_PAUSES] ?: "", out);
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
