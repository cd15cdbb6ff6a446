/* When gctrace's reader or sandbox is stuck, its targets go on, and SIGTERM still ends it. */
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "support/debuginfod.h"
#include "support/serve.h"
#include "support/toy.h"

SUITE(stuck);

#define LONGEST_HOLD_NS (5 * NS_PER_S)
#define LONGEST_EXIT_NS (2 * NS_PER_S)
#define IMPORTER(collections) \
    "/usr/bin/python3", "-B", "tests/fixtures/cpython_late_import.py", collections

/* A busy machine can miss those limits. Without them, a test still fails if the wait never ends. */
static bool is_timed;

#define TEST_ALSO_TIMED(name, check) \
    Test(stuck, name)                \
    {                                \
        check();                     \
    }                                \
    Test(stuck, name##_in_time)      \
    {                                \
        is_timed = true;             \
        check();                     \
    }

static void assert_in_time(const char *what, uint64_t took_ns, uint64_t most_ns)
{
    if (is_timed)
        cr_assert(took_ns <= most_ns, "%s took %s", what, human_duration(took_ns).text);
}

/* Returns our end of a pipe that has no room left, whose path is scratch_path("pipe"). */
static int full_pipe(void)
{
    cr_assert(mkfifo(scratch_path("pipe"), 0600) == 0);
    int fd = open(scratch_path("pipe"), O_RDWR | O_NONBLOCK | O_CLOEXEC);

    while (write(fd, "\n", 1) == 1)
        continue;
    return fd;
}

/* The redirections refer to the pipe as "$0". */
static words redirected(const char *redirections, words command)
{
    return words_join(
        WORDS("sh", "-c", format("exec \"$@\" %s", redirections), scratch_path("pipe")), command);
}

static struct outcome assert_ends_at_sigterm(struct child *gctrace)
{
    uint64_t began = monotonic_ns();

    cr_assert(child_running(gctrace) && kill(gctrace->pid, SIGTERM) == 0, "%s", gctrace->command);
    struct outcome outcome = child_wait(gctrace);

    assert_in_time(gctrace->command, monotonic_ns() - began, LONGEST_EXIT_NS);
    return outcome;
}

static uint64_t import_ns(struct child *child)
{
    const char *line = child_await_line(child, child->out, "imported in ", 1);

    return strtoull(line + strlen("imported in "), NULL, 10);
}

static void check_unread_output(words options)
{
    /* An import that waits for the output is then never let go. */
    setenv("GCTRACE_MAX_HOLD", "1h", 1);
    full_pipe();
    struct child *tracer =
        workload_start(redirected("2>\"$0\"", words_join(words_join(WORDS(gctrace_path()), options),
                                                         WORDS("--", IMPORTER("3000")))));

    child_nudge(tracer);
    assert_in_time("the import", import_ns(tracer), NS_PER_S);
    assert_status(assert_ends_at_sigterm(tracer), 128 + SIGTERM);
}

static void check_unread_events(void)
{
    check_unread_output(WORDS("--events"));
}

TEST_ALSO_TIMED(unread_events_delay_no_import, check_unread_events)

static void check_unread_intervals(void)
{
    check_unread_output(WORDS("-i", "10ms"));
}

TEST_ALSO_TIMED(unread_intervals_delay_no_import, check_unread_intervals)

Test(stuck, lines_that_a_slow_reader_misses_are_counted_and_their_pauses_kept)
{
    const char *file = scratch_path("out.json");
    int pipe = full_pipe();
    struct child *python = workload_start(WORDS(IMPORTER("60000")));
    struct child *tracer = child_start(
        redirected(">\"$0\"", GCTRACE("-p", format("%d", python->pid), "--events",
                                      "--max-overhead=none", "-f", "json", "-o", file)));

    child_await_line(tracer, tracer->err, "Tracing", 1);
    child_nudge(python);
    import_ns(python);
    child_finish(python);
    AWAIT(access(file, F_OK) == 0);
    uint64_t printed = 0;
    char bytes[4096], last = '\n';

    for (bool more = true; more;) {
        more = child_running(tracer);
        for (ssize_t got; (got = read(pipe, bytes, sizeof(bytes))) > 0;)
            for (ssize_t i = 0; i < got; last = bytes[i++])
                printed += last == '\n' && bytes[i] == '{';
    }
    assert_status(child_wait(tracer), 0);
    json_t *process = only_process(parse_json(read_text(file)));
    const char *reason = string_at(named_row(process, "missing", "--events"), "reason");
    uint64_t skipped = strtoull(replace(reason, ",", ""), NULL, 10);

    assert_count("pauses", number_at(process, "pauses.count"), 60000);
    cr_assert(skipped > 0);
    cr_assert_leq(printed + skipped, 60000);
    /* The kernel drops a batch if gctrace itself falls behind. */
    cr_assert_geq(printed + skipped + number_at(process, "lost.events"), 60000);
}

static bool is_waiting_to_write(const struct child *gctrace)
{
    return strstr(run(WORDS("sh", "-c", format("cat /proc/%d/task/*/wchan", gctrace->pid))).out,
                  "pipe_write");
}

static void check_each_unread_command(void)
{
    const char *toy = TOY("-O2"), *pid = format("%d", workload_start(WORDS(toy))->pid);
    const char *sample = "tests/samples/recording-v1.json";
    const words commands[] = {
        GCTRACE(TOY_PROFILE, "-p", pid),
        GCTRACE(TOY_PROFILE, "-p", pid, "-d", "100ms"),
        GCTRACE("top", TOY_PROFILE, "-p", pid, "-d", "100ms"),
        GCTRACE("serve", TOY_PROFILE, "-p", pid, "--listen", "127.0.0.1:0"),
        GCTRACE("bench", TOY_PROFILE, "--runs", "1", toy, toy),
        GCTRACE("list", TOY_PROFILE, toy),
        GCTRACE("report", sample),
        GCTRACE("diff", sample, sample),
    };

    full_pipe();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct child *gctrace = child_start(redirected(">\"$0\" 2>&1", commands[i]));

        AWAIT(is_waiting_to_write(gctrace));
        assert_ends_at_sigterm(gctrace);
    }
}

TEST_ALSO_TIMED(sigterm_ends_each_command_whose_output_is_not_read, check_each_unread_command)

static void check_stopped_terminal(void)
{
    int ours, theirs;
    struct termios before, after;
    char drawn[8192] = "";
    const char *pid = format("%d", workload_start(WORDS(TOY("-O2")))->pid);

    cr_assert(openpty(&ours, &theirs, NULL, NULL, &(struct winsize){24, 100, 0, 0}) == 0 &&
              tcgetattr(theirs, &before) == 0 && fcntl(ours, F_SETFL, O_NONBLOCK) == 0);
    setenv("TERM", "xterm", 1);
    struct child *top =
        child_start(redirected(format("<%s >%s", ttyname(theirs), ttyname(theirs)),
                               GCTRACE("top", TOY_PROFILE, "-p", pid, "-i", "10ms")));

    AWAIT(read(ours, drawn, sizeof(drawn) - 1) > 0 && strstr(drawn, "PAUSED"));
    cr_assert(tcflow(theirs, TCOOFF) == 0);
    assert_status(assert_ends_at_sigterm(top), 0);
    cr_assert(tcgetattr(theirs, &after) == 0);
    cr_assert_eq(after.c_lflag, before.c_lflag);
}

TEST_ALSO_TIMED(sigterm_ends_top_on_a_terminal_that_takes_no_output, check_stopped_terminal)

static const char *stripped_toy(void)
{
    const char *toy = scratch_copy(TOY("-O2", "-DWITH_USDT"), "toy-stripped");

    run_ok(WORDS("strip", toy));
    return toy;
}

static pid_t stop_sandbox(const struct child *gctrace)
{
    const char *found =
        run_ok(WORDS("pgrep", "--pgroup", format("%d", gctrace->pid), "-x", "gctrace-sandbox"));
    pid_t sandbox = (pid_t)strtol(found, NULL, 10);

    cr_assert(kill(sandbox, SIGSTOP) == 0);
    return sandbox;
}

static void check_stopped_sandbox(void)
{
    struct debuginfod server = debuginfod_start();
    const char *file = scratch_path("out.json");
    struct child *tracer = child_start(GCTRACE(TOY_PROFILE, "-o", file, "--", stripped_toy()));

    debuginfod_await(&server);
    uint64_t began = monotonic_ns();
    pid_t sandbox = stop_sandbox(tracer);

    debuginfod_refuse(&server);
    child_await_line(tracer, tracer->out, "ready", 1);
    uint64_t held_ns = monotonic_ns() - began;

    /* The hold began some time before the request was seen. */
    cr_assert(!is_timed || held_ns >= 3 * NS_PER_S, "the hold ended early");
    assert_in_time("the hold", held_ns, LONGEST_HOLD_NS);
    cr_assert(kill(sandbox, SIGCONT) == 0);
    child_await_line(tracer, tracer->err, "Tracing", 1);
    json_t *oracle = workload_work(tracer, 1);

    assert_status(child_finish(tracer), 0);
    json_t *process = only_process(parse_json(read_text(file)));

    assert_count("collections", number_at(process, "collections.total"),
                 number_at(oracle, "collect.count"));
    assert_contains(string_at(named_row(process, "missing", "the start"), "reason"), " s after a");
}

TEST_ALSO_TIMED(a_stopped_sandbox_holds_a_command_only_for_a_while_and_the_report_says_so,
                check_stopped_sandbox)

/* The names of --stacks are looked up on the event loop, which then cannot let anything go. */
Test(stuck, a_stuck_loop_costs_a_program_one_deadline_however_much_it_loads)
{
    is_timed = true;
    struct child *tracer = workload_start(GCTRACE("--stacks", "-i", "50ms", "--", IMPORTER("3")));

    /* The sandbox that plans has gone by then. */
    child_await_line(tracer, tracer->err, "PID", 5);
    stop_sandbox(tracer);
    child_nudge(tracer);
    assert_between("the imports", import_ns(tracer), 3 * NS_PER_S, LONGEST_HOLD_NS);
    assert_contains(assert_ends_at_sigterm(tracer).err, "told to end");
}

static void check_each_waiting_command(void)
{
    struct debuginfod server = debuginfod_start();
    const char *toy = stripped_toy(), *pid = format("%d", workload_start(WORDS(toy))->pid);
    const words commands[] = {
        GCTRACE(TOY_PROFILE, "-p", pid),
        GCTRACE(TOY_PROFILE, "--", toy),
        GCTRACE("top", TOY_PROFILE, "-p", pid),
        GCTRACE("serve", TOY_PROFILE, "-p", pid, "--listen", "127.0.0.1:0"),
        GCTRACE("bench", TOY_PROFILE, toy, toy),
        GCTRACE("list", TOY_PROFILE, toy),
    };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct child *gctrace = child_start(commands[i]);

        debuginfod_await(&server);
        assert_ends_at_sigterm(gctrace);
    }
}

TEST_ALSO_TIMED(sigterm_ends_each_command_that_waits_for_a_plan, check_each_waiting_command)

static bool is_stopped(const struct child *child)
{
    return strstr(read_text(format("/proc/%d/status", child->pid)), "State:\tT");
}

Test(stuck, ctrl_z_lets_go_before_gctrace_stops)
{
    struct debuginfod server = debuginfod_start();

    setenv("GCTRACE_MAX_HOLD", "1h", 1);
    struct child *tracer = child_start(GCTRACE(TOY_PROFILE, "--", stripped_toy()));

    debuginfod_await(&server);
    /* To gctrace alone, as for a command that has left its process group. */
    cr_assert(kill(tracer->pid, SIGTSTP) == 0);
    AWAIT(is_stopped(tracer));
    child_await_line(tracer, tracer->out, "ready", 1);
    cr_assert(kill(tracer->pid, SIGCONT) == 0);
    debuginfod_refuse(&server);
    child_await_line(tracer, tracer->err, "Tracing", 1);
    assert_contains(child_finish(tracer).err, "first collections may be missing");
}
