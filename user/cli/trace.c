/* gctrace -p PID, and gctrace -- COMMAND. */

#include <limits.h>

#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/runner.h"
#include "cli/signals.h"
#include "proc/launch.h"
#include "report/text/event_line.h"
#include "report/text/table.h"

#define DEFAULT_BUDGET 0.05
#define DEFAULT_SAVING_NS (2 * NS_PER_S)
#define DEFAULT_MAX_TARGETS 64

struct tracing {
    struct runner run;
    const struct format *format;
    struct output *output;
    struct output *lines; /* for events: the stream that gets the report without -o */
    uint64_t skipped_lines;
    struct child child;
    struct watch deadline, ticks;
    struct snapshot previous; /* as of the last interval */
    bool announced, complained, done, failed;
};

static void finish(void *context)
{
    ((struct tracing *)context)->done = true;
}

static bool selects(const struct tracing *tracing)
{
    return !selectors_are_empty(&tracing->run.selectors);
}

static struct style style_of(const struct options *options, bool one_line)
{
    return (struct style){
        .verbose = options->verbose, .all_phases = options->phases.len, .one_line = one_line};
}

static bool writes_json_lines(const struct tracing *tracing)
{
    const char *path = tracing->run.options->output;
    return path && text_has_extension(path, ".jsonl") && text_equal(tracing->format->name, "json");
}

static bool is_rewritten(const struct tracing *tracing)
{
    return output_replaces(tracing->output) && !writes_json_lines(tracing);
}

/*
 * A file is kept up to date with the whole trace. A stream, or a file of JSON Lines, gets each
 * interval by itself. While the output is behind, intervals grow longer, so nothing is lost.
 */
static void on_interval(void *context)
{
    struct tracing *tracing = context;
    if (output_is_behind(tracing->output))
        return;
    struct snapshot now = {0}, interval = {0};
    bool whole = is_rewritten(tracing) || text_equal(tracing->format->name, "prometheus");
    session_snapshot(tracing->run.session, &now);
    if (!whole)
        snapshot_since(&interval, &now, &tracing->previous);
    if (send_snapshot(tracing->output, tracing->format, whole ? &now : &interval,
                      &tracing->run.planning.catalog, style_of(tracing->run.options, !whole),
                      &tracing->run.error) < 0)
        tracing->done = tracing->failed = true;
    snapshot_release(&interval);
    snapshot_release(&tracing->previous);
    tracing->previous = now;
}

/* Says once that probes are live, and starts the clocks. */
static void announce(struct tracing *tracing, const struct target *target)
{
    const struct options *options = tracing->run.options;
    struct arena scratch = {0};
    size_t count =
        selects(tracing) ? session_count_targets(tracing->run.session) : options->pids.len;
    const char *what =
        !target || count > 1
            ? arena_printf(&scratch, "%zu process%s%s", count, count == 1 ? "" : "es",
                           selects(tracing) ? " so far" : "")
            : arena_printf(&scratch, "%d (%s), %s", target->pid, target->name,
                           program_runtimes(&scratch, &target->program) ?: "named functions");
    if (options->duration_ns)
        print_notice("Tracing %s, for %s.", what, human_duration(options->duration_ns).text);
    else
        print_notice("Tracing %s.%s", what,
                     options->operand_count ? "" : " Ctrl-C ends the trace.");
    arena_release(&scratch);
    tracing->announced = true;
    loop_remove(&tracing->run.loop, &tracing->deadline);
    if ((options->duration_ns &&
         loop_every(&tracing->run.loop, &tracing->deadline, options->duration_ns, finish, tracing,
                    &tracing->run.error) < 0) ||
        (options->interval_ns &&
         loop_every(&tracing->run.loop, &tracing->ticks, options->interval_ns, on_interval, tracing,
                    &tracing->run.error) < 0))
        tracing->done = tracing->failed = true;
}

static void on_tracing(void *context, const struct target *target)
{
    struct tracing *tracing = context;
    if (!tracing->announced && !selects(tracing) &&
        session_count_targets(tracing->run.session) >= tracing->run.options->pids.len)
        announce(tracing, target);
}

static bool prints_events(const struct options *options)
{
    return options->modes[MODE_EVENTS] || options->min_pause_ns;
}

static bool prints_json_events(const struct tracing *tracing)
{
    return text_equal(tracing->format->name, "json") &&
           (tracing->run.options->format || !output_replaces(tracing->output));
}

/* Ends the trace when event lines cannot be written. A report to -o FILE is still written. */
static void lose_reader(struct tracing *tracing, const struct error *error)
{
    if (tracing->done)
        return;
    tracing->done = true;
    tracing->failed = !tracing->run.options->output;
    error_set(&tracing->run.error, error->code, "cannot write the events");
}

/* Exactly one of `ended` and `open` is set. */
static void print_event(struct tracing *tracing, const struct process_labels *process,
                        const struct pause_event *ended, const struct open_pause *open)
{
    if (output_is_behind(tracing->lines)) {
        tracing->skipped_lines++;
        return;
    }
    struct error error;
    bool is_json = prints_json_events(tracing);
    FILE *line = output_begin(tracing->lines, &(struct style){0}, &error);
    if (line && ended)
        (is_json ? event_line_json : event_line_text)(line, process, ended);
    else if (line)
        (is_json ? open_pause_line_json : open_pause_line_text)(line, process, open);
    if (!line || output_send(tracing->lines, &error) < 0)
        lose_reader(tracing, &error);
}

static void on_pause(void *context, const struct process_labels *process,
                     const struct pause_event *pause)
{
    print_event(context, process, pause, NULL);
}

static void on_long_pause(void *context, const struct process_labels *process,
                          const struct open_pause *pause)
{
    print_event(context, process, NULL, pause);
}

static void on_failure(void *context, const struct error *error)
{
    ((struct tracing *)context)->complained = true;
    print_failure(error);
}

/* A wrong pid is the likeliest mistake, and finding it takes no privileges. */
static int check_pids(const struct options *options, struct error *error)
{
    vec_each(pid, &options->pids) {
        struct process process;
        if (process_open(&process, (int)*pid, error) < 0)
            return -1;
        process_close(&process);
    }
    return 0;
}

static int start(struct tracing *tracing)
{
    const struct options *options = tracing->run.options;
    struct error *error = &tracing->run.error;
    bool launching = options->operand_count;

    FILE *stream = launching && !text_equal(options->output, "-") ? stderr : stdout;
    tracing->lines = output_open(NULL, stream, error);
    tracing->output = output_open(options->output, stream, error);
    if (!tracing->output || check_pids(options, error) < 0 ||
        runner_start_loop(&tracing->run) < 0 ||
        (launching &&
         child_fork(&tracing->child, options->operands, &tracing->run.mask, error) < 0))
        return -1;
    signals_forward_to(tracing->child.pid);
    if (writes_json_lines(tracing))
        output_keep_all(tracing->output);

    size_t usual_targets = selects(tracing) ? HOST_MAX_TARGETS : DEFAULT_MAX_TARGETS;
    struct session_options session = {
        .limits = engine_limits_for(
            (uint32_t)(options->max_targets ?: usual_targets + options->pids.len)),
        .follow = options->follow || selects(tracing),
        .events = {.min_pause_ns = options->min_pause_ns,
                   .on_pause = prints_events(options) ? on_pause : NULL,
                   .on_long_pause = prints_events(options) ? on_long_pause : NULL,
                   .context = tracing},
        .budget = {DEFAULT_BUDGET, DEFAULT_SAVING_NS},
        .on_tracing = on_tracing,
        .on_failure = on_failure,
        .context = tracing};
    if (runner_open_session(&tracing->run, session,
                            options->runtime || options->follow ? WAIT_RUNNING : WAIT_NEVER) < 0)
        return -1;
    if (launching)
        return session_add(tracing->run.session, tracing->child.pid, WAIT_HELD, error) < 0
                   ? -1
                   : child_release(&tracing->child, options->operands[0], error);
    if (selects(tracing)) {
        runner_await_plans(&tracing->run);
        announce(tracing, NULL);
    }
    if (!tracing->announced)
        print_notice("Waiting for %s to start.", options->runtime ?: "a runtime");
    if (!tracing->announced && options->duration_ns)
        return loop_every(&tracing->run.loop, &tracing->deadline, options->duration_ns, finish,
                          tracing, error);
    return 0;
}

/* A mistyped name must not come to light only when someone opens the file. */
static void warn_of_missing(const struct planner *planner, const struct snapshot *snapshot)
{
    vec_each(process, &snapshot->processes)
        vec_each(site, &process->gaps)
            if (text_starts(site->name, "--") || text_is_among(site->name, &planner->functions))
                print_notice("gctrace: %s, in process %d: %s", site->name, process->labels.pid,
                             site->reason);
}

static void note_skipped_lines(const struct tracing *tracing, struct snapshot *snapshot)
{
    const char *reason = arena_printf(
        &snapshot->arena,
        "%s of the trace's lines were not printed, because their reader did not keep up; the "
        "figures here include those pauses",
        human_count(tracing->skipped_lines).text);
    vec_each(process, &snapshot->processes)
        if (tracing->skipped_lines && process->pauses.count)
            process_add_gap(&snapshot->arena, process, "--events", reason, 0);
}

static void print_headlines(struct snapshot *snapshot)
{
    struct error ignored;
    struct output *output = output_open(NULL, stderr, &ignored);
    FILE *out = output_begin(output, &(struct style){0}, &ignored);
    if (out) {
        fputc('\n', out);
        table_write_headlines(out, snapshot);
        output_send(output, &ignored);
    }
    output_free(output);
}

static int trace(struct tracing *tracing)
{
    if (start(tracing) < 0)
        return -1;
    while (!tracing->done && !stop_is_requested() &&
           (selects(tracing) || session_is_active(tracing->run.session)))
        loop_run_once(&tracing->run.loop, -1);
    session_stop(tracing->run.session);
    if (selects(tracing) && !session_count_targets(tracing->run.session) && !tracing->complained) {
        error_set(&tracing->run.error, 0, "no selected process had a known runtime");
        return advise(&tracing->run.error, "gctrace top lists the processes that have one");
    }
    /* A failure that was already printed explains more than "the process has no runtime" would. */
    if (!session_count_targets(tracing->run.session))
        return tracing->complained ? -1
                                   : session_explain(tracing->run.session, &tracing->run.error);

    struct snapshot snapshot = {0};
    struct style style =
        style_of(tracing->run.options,
                 writes_json_lines(tracing) ||
                     ((tracing->run.options->interval_ns || prints_events(tracing->run.options)) &&
                      !output_replaces(tracing->output)));
    session_snapshot(tracing->run.session, &snapshot);
    note_skipped_lines(tracing, &snapshot);
    bool ok = !tracing->failed &&
              write_snapshot(tracing->output, tracing->format, &snapshot,
                             &tracing->run.planning.catalog, style, &tracing->run.error) == 0;
    if (ok && output_replaces(tracing->output)) {
        print_headlines(&snapshot);
        warn_of_missing(&tracing->run.planning.planner, &snapshot);
    }
    snapshot_release(&snapshot);
    return ok ? 0 : -1;
}

/* After -d or a signal the command may run on, untraced. Signals still reach it. */
static int wait_for_command(struct tracing *tracing)
{
    struct process command;
    struct watch exit = {0};
    struct error ignored;
    file_close(&tracing->child.channel);
    if (process_open(&command, tracing->child.pid, &ignored) == 0 &&
        loop_add(&tracing->run.loop, &exit, command.pidfd, finish, tracing, &ignored) == 0)
        while (!process_has_exited(&command))
            loop_run_once(&tracing->run.loop, -1);
    process_close(&command);
    signals_forward_to(0);
    return child_wait(&tracing->child);
}

static int check_usage(const struct options *options)
{
    if (options->operand_count && !options->after_dashes) {
        const char *word = options->operands[0];
        uint64_t pid;
        if (parse_number(word, 1, INT_MAX, &pid))
            return misuse("to trace a process, give -p %s", word);
        return misuse("unknown subcommand \"%s\"; to trace a command, put -- before it", word);
    }
    bool has_selector = options->all || options->patterns.len || options->cgroups.len;
    if (options->operand_count && (options->pids.len || has_selector))
        return misuse("give %s or -- COMMAND, not both", has_selector ? "a selector" : "-p PID");
    if (!options->operand_count && !options->pids.len && !has_selector)
        return misuse("nothing to trace: give -p PID or -- COMMAND, or find one with gctrace top");
    return STATUS_OK;
}

/* Only a table and JSON Lines can still be read with event lines ahead of them. */
static int check_event_lines(const struct options *options, const struct format *format)
{
    bool shared = !options->output || text_equal(options->output, "-");
    if (prints_events(options) && shared && !text_equal(format->name, "table") &&
        !text_equal(format->name, "json"))
        return misuse("event lines would spoil the %s output; write that to a file with -o FILE",
                      format->name);
    return STATUS_OK;
}

int run_trace(const struct options *options)
{
    if (check_usage(options) != STATUS_OK)
        return STATUS_USAGE;
    struct tracing tracing = {.child = {.pid = -1, .channel = -1}};
    tracing.format = format_choose(options->format, options->output, &tracing.run.error);
    if (!tracing.format)
        return print_misuse(&tracing.run.error);
    if (check_destination(options, tracing.format) != STATUS_OK ||
        check_event_lines(options, tracing.format) != STATUS_OK)
        return STATUS_USAGE;
    int status = runner_init(&tracing.run, options);
    if (prints_events(options) || tracing.format->has_events)
        tracing.run.planning.planner.modes |= 1U << MODE_EVENTS;
    if (status == STATUS_OK && trace(&tracing) < 0)
        status = *tracing.run.error.what ? print_failure(&tracing.run.error) : STATUS_FAILED;

    loop_remove(&tracing.run.loop, &tracing.deadline);
    loop_remove(&tracing.run.loop, &tracing.ticks);
    session_free(tracing.run.session);
    tracing.run.session = NULL;
    bool started = tracing.child.running;
    int command_status = tracing.child.pid > 0 ? wait_for_command(&tracing) : 0;
    if (tracing.announced && command_status == 128 + SIGTRAP)
        print_notice("The command died of SIGTRAP. If it copies its own code, as for huge pages, "
                     "the copy had gctrace's breakpoints: turn that off.");
    if (started && command_status)
        status = command_status;
    snapshot_release(&tracing.previous);
    output_free(tracing.output);
    output_free(tracing.lines);
    runner_release(&tracing.run);
    return status;
}
