/* gctrace top: live on a terminal, and otherwise one table. */
#include <stdlib.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "cli/runner.h"
#include "report/common/words.h"
#include "top/screen.h"
#include "top/view.h"

#define DEFAULT_DURATION_NS (2 * NS_PER_S)
#define FIRST_REFRESH_NS (250 * NS_PER_MS)
#define KEY_WAIT_MS 30
#define PIPE_WIDTH 132

struct top {
    struct runner run;
    bool is_live;
    struct view view;
};

static void on_failure(void *context, const struct error *error)
{
    struct top *top = context;
    if (top->is_live)
        top->view.failure = *error;
    else
        print_failure(error);
}

static void on_pause(void *context, const struct process_labels *process,
                     const struct pause_event *pause)
{
    recent_add_pause(&((struct top *)context)->view.recent, process, pause);
}

static void on_retire(void *context, const struct process_stats *process)
{
    recent_forget(&((struct top *)context)->view.recent, &process->labels);
}

static int open_session(struct top *top)
{
    struct session_options session = runner_host_session(&top->run);
    session.events = (struct event_options){VIEW_LEAST_PAUSE_NS, .keeps_none = true,
                                            .on_pause = on_pause, .context = top};
    session.on_failure = on_failure;
    session.on_retire = top->is_live ? on_retire : NULL;
    session.context = top;
    top->run.planning.planner.modes |= (unsigned)top->is_live << MODE_EVENTS;
    return runner_start_loop(&top->run) < 0 ? -1
                                            : runner_open_session(&top->run, session, WAIT_POLLING);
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
    const struct options *options = top->run.options;
    if (open_session(top) < 0 || screen_open(&top->run.error) < 0)
        return -1;
    uint64_t now = monotonic_ns(), refresh_at = now + FIRST_REFRESH_NS,
             end = options->duration_ns ? now + options->duration_ns : UINT64_MAX;
    view_draw(&top->view);
    for (; !stop_is_requested() && now < end && handle_keys(&top->view); now = monotonic_ns()) {
        loop_run_once(&top->run.loop, KEY_WAIT_MS);
        if (now < refresh_at)
            continue;
        struct snapshot snapshot = {0};
        session_snapshot(top->run.session, &snapshot);
        view_update(&top->view, &snapshot);
        snapshot_release(&snapshot);
        view_draw(&top->view);
        refresh_at = now + (options->interval_ns ?: NS_PER_S);
    }
    session_stop(top->run.session);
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
    struct output *output = output_open(top->run.options->output, stdout, &top->run.error);
    if (!output || open_session(top) < 0) {
        output_free(output);
        return -1;
    }
    runner_await_plans(&top->run);
    uint64_t end = monotonic_ns() + (top->run.options->duration_ns ?: DEFAULT_DURATION_NS);
    while (!stop_is_requested() && monotonic_ns() < end)
        loop_run_once(&top->run.loop, KEY_WAIT_MS);
    session_stop(top->run.session);
    struct snapshot snapshot = {0};
    session_snapshot(top->run.session, &snapshot);
    board_sort(&snapshot, BY_PAUSED);
    int result = write_snapshot(output, format, &snapshot, &top->run.planning.catalog,
                                (struct style){0}, &top->run.error);
    snapshot_release(&snapshot);
    output_free(output);
    return result;
}

int run_top(const struct options *options)
{
    static const struct format board = {.name = "table", .write = write_board};
    struct top top = {.is_live = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
                                 !options->format && !options->output &&
                                 !text_equal(getenv("TERM") ?: "dumb", "dumb"),
                      .view = {&top.run.planning.catalog, .recent.window_ns = VIEW_WINDOW_NS}};
    if (options->operand_count)
        return misuse("top takes no \"%s\"; select processes with -p, --match or --cgroup",
                      options->operands[0]);
    const struct format *format = format_choose(options->format, options->output, &top.run.error);
    if (!format || !(text_equal(format->name, "table") || text_equal(format->name, "json")))
        return misuse("top writes a table or json; for other formats, trace with gctrace --all");
    int status = runner_init(&top.run, options);
    top.run.selectors.all |= selectors_are_empty(&top.run.selectors) && !options->pids.len;
    format = text_equal(format->name, "table") ? &board : format;
    if (status == STATUS_OK && (top.is_live ? show_live(&top) : print_once(&top, format)) < 0)
        status = print_failure(&top.run.error);
    runner_release(&top.run);
    view_release(&top.view);
    return status;
}
