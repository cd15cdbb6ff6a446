/* gctrace top: live on a terminal, and otherwise one table. */
#include <stdlib.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/signals.h"
#include "report/common/words.h"
#include "top/screen.h"
#include "top/view.h"
#include "trace/session.h"

#define DEFAULT_DURATION_NS (2 * NS_PER_S)
#define FIRST_REFRESH_NS (250 * NS_PER_MS)
#define KEY_WAIT_MS 30
#define PIPE_WIDTH 132

struct top {
    const struct options *options;
    bool is_live;
    struct planning planning;
    struct selectors selectors;
    struct loop loop;
    struct session *session;
    struct view view;
    struct error error;
};

static void on_failure(void *context, const struct error *error)
{
    struct top *top = context;
    if (top->is_live)
        top->view.failure = *error;
    else
        print_failure(error);
}

static void on_pause(void *context, const struct process_stats *process,
                     const struct pause_event *pause)
{
    view_add_pause(&((struct top *)context)->view, process, pause);
}

/* To have a handler takes an exited process out of the snapshots. */
static void on_retire(void *context, const struct process_stats *process)
{
    (void)context, (void)process;
}

static int open_session(struct top *top)
{
    const struct options *options = top->options;
    struct session_options session = {
        .link = options->link,
        .limits = engine_limits_for((uint32_t)(options->max_targets ?: HOST_MAX_TARGETS)),
        .budget = host_budget(options),
        .events = {.min_pause_ns = VIEW_LEAST_PAUSE_NS,
                   .keeps_none = true,
                   .on_pause = on_pause,
                   .context = top},
        .full_command = options->full_command,
        .follow = true,
        .selectors = selectors_are_empty(&top->selectors) ? NULL : &top->selectors,
        .on_failure = on_failure,
        .on_retire = top->is_live ? on_retire : NULL,
        .context = top};
    top->planning.planner.modes |= (unsigned)top->is_live << MODE_EVENTS;
    if (loop_init(&top->loop, &top->error) < 0 || signals_catch(&top->loop, NULL, &top->error) < 0)
        return -1;
    top->session = session_open(&top->loop, &top->planning.planner, &session, &top->error);
    if (!top->session)
        return -1;
    vec_each(pid, &options->pids)
        if (session_add(top->session, (int)*pid, WAIT_POLLING, &top->error) < 0)
            return -1;
    return 0;
}

static bool handle_keys(struct view *view)
{
    for (int key; (key = screen_key()) != PRESSED_NOTHING;) {
        if (!view_press(view, key))
            return false;
        view_draw(view);
    }
    return true;
}

static int show_live(struct top *top)
{
    const struct options *options = top->options;
    top->view.catalog = &top->planning.catalog;
    if (open_session(top) < 0 || screen_open(&top->error) < 0)
        return -1;
    uint64_t now = monotonic_ns(), refresh_at = now + FIRST_REFRESH_NS,
             end = options->duration_ns ? now + options->duration_ns : UINT64_MAX;
    view_draw(&top->view);
    for (; !stop_is_requested() && now < end && handle_keys(&top->view); now = monotonic_ns()) {
        loop_step(&top->loop, KEY_WAIT_MS);
        if (now < refresh_at)
            continue;
        struct snapshot snapshot = {0};
        session_snapshot(top->session, &snapshot);
        view_update(&top->view, &snapshot);
        view_draw(&top->view);
        refresh_at = now + (options->interval_ns ?: NS_PER_S);
    }
    session_stop(top->session);
    screen_close();
    return 0;
}

static void write_board(FILE *out, const struct snapshot *snapshot, const struct style *style)
{
    (void)style;
    struct arena arena = {0};
    string_vec lines = board_lines(&arena, snapshot, PIPE_WIDTH);
    vec_each(line, &lines)
        fprintf(out, "%s\n", *line);
    if (snapshot->untraced)
        fprintf(out, "%s\n", words_untraced(&arena, snapshot));
    arena_release(&arena);
}

static int print_once(struct top *top, const struct format *format)
{
    struct output *output = output_open(top->options->output, stdout, &top->error);
    if (!output || open_session(top) < 0) {
        output_free(output);
        return -1;
    }
    while (session_is_planning(top->session) && !stop_is_requested())
        loop_step(&top->loop, -1);
    uint64_t end = monotonic_ns() + (top->options->duration_ns ?: DEFAULT_DURATION_NS);
    while (!stop_is_requested() && monotonic_ns() < end)
        loop_step(&top->loop, KEY_WAIT_MS);
    session_stop(top->session);
    struct snapshot snapshot = {0};
    session_snapshot(top->session, &snapshot);
    board_sort(&snapshot, BY_PAUSED);
    int result = write_snapshot(output, format, &snapshot, &top->planning.catalog,
                                (struct style){0}, &top->error);
    snapshot_release(&snapshot);
    output_free(output);
    return result;
}

int run_top(const struct options *options)
{
    static const struct format board = {.name = "table", .write = write_board};
    struct top top = {.options = options,
                      .is_live = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
                                 !options->format && !options->output &&
                                 !text_equal(getenv("TERM") ?: "dumb", "dumb"),
                      .loop.epoll = -1};
    if (options->operand_count)
        return misuse("top takes no \"%s\"; select processes with -p, --match or --cgroup",
                      options->operands[0]);
    const struct format *format = format_choose(options->format, options->output, &top.error);
    if (!format || !(text_equal(format->name, "table") || text_equal(format->name, "json")))
        return misuse("top writes a table or json; for other formats, trace with gctrace --all");
    int status = selectors_from(&top.selectors, options, &top.error) < 0
                     ? print_misuse(&top.error)
                     : planning_init(&top.planning, options);
    top.selectors.all |= selectors_are_empty(&top.selectors) && !options->pids.len;
    format = text_equal(format->name, "table") ? &board : format;
    if (status == STATUS_OK && (top.is_live ? show_live(&top) : print_once(&top, format)) < 0)
        status = print_failure(&top.error);
    session_free(top.session);
    view_release(&top.view);
    selectors_release(&top.selectors);
    loop_release(&top.loop);
    planning_release(&top.planning);
    return status;
}
