/* A launched command and its descendants wait for their probes, and get no signal for it. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "targets.h"

SUITE(holding);

#define PYTHON "/usr/bin/python3"
#define PARALLEL_CHILDREN 24
#define KILLS 25
#define KILL_STEP_US 2000

/* It leaves without the collections of a normal exit, so its count is that of the whole run. */
static const char *counting_script(void)
{
    return scratch_write("count.py", "import gc, os\n"
                                     "gc.collect()\n"
                                     "count = sum(g['collections'] for g in gc.get_stats())\n"
                                     "os.write(1, b'count %d\\n' % count)\n"
                                     "os._exit(3)\n");
}

static uint64_t own_count(const char *out)
{
    assert_contains(out, "count ");
    return strtoull(strstr(out, "count ") + strlen("count "), NULL, 10);
}

/* The outer `script` gives both runs a terminal. Its stdin stays open, and is never written. */
static struct outcome on_terminal(const char *line)
{
    return child_wait(child_start(WORDS("script", "-qec", line, "/dev/null")));
}

/* Returns the recording. */
static json_t *check_unchanged(const char *line, uint64_t *count)
{
    const char *file = scratch_path("out.json");
    struct outcome untraced = on_terminal(line);
    struct outcome traced = on_terminal(
        format("%s --follow -o %s -- %s 2>%s", gctrace_path(), file, line, scratch_path("err")));

    assert_status(traced, untraced.status);
    cr_assert_str_eq(traced.out, untraced.out);
    *count = own_count(untraced.out);
    return parse_json(read_text(file));
}

static void check_parent(const char *before, const char *after)
{
    uint64_t count;
    json_t *process = only_process(
        check_unchanged(format("%s" PYTHON " %s%s", before, counting_script(), after), &count));

    assert_count("collections", number_at(process, "collections.total"), count);
}

Test(holding, a_launched_program_gets_no_signal)
{
    const char *program = compile_fixture("signal_counter.c", WORDS("gcc", "-O1"));
    const char *file = scratch_path("out.json");

    cr_assert_str_eq(
        run_ok(GCTRACE("--phase", "main", "-o", file, "--", program, servant_library())),
        "signals 0\n");
    assert_calls(only_process(parse_json(read_text(file))), "main", 1);
}

Test(holding, su_does_not_see_its_child_wait)
{
    check_parent("su root -s /bin/sh -c '", "'");
}

Test(holding, runuser_does_not_see_its_child_wait)
{
    check_parent("runuser -u root -- ", "");
}

Test(holding, script_does_not_see_its_child_wait)
{
    check_parent("script -qec '", "' /dev/null");
}

Test(holding, a_shell_with_job_control_does_not_see_its_child_wait)
{
    check_parent("bash -c 'set -m; ", "; echo $?'");
}

Test(holding, gdb_runs_its_program_as_it_does_untraced)
{
    uint64_t count;

    check_unchanged(format("gdb -batch-silent -nx -readnever -return-child-result -ex run "
                           "--args " PYTHON " %s",
                           counting_script()),
                    &count);
}

Test(holding, a_child_of_strace_is_traced_with_a_caveat_for_its_start)
{
    const char *file = scratch_path("out.json");
    struct servant servant =
        servant_start(GCTRACE(COUNTING, "--follow", "-i", "0.5", "-o", file, "--", "strace", "-f",
                              "-o", "/dev/null", servant_program()));

    child_await_line(servant.child, servant.child->err, "Tracing", 1);
    /* A child that is not held can be probed before its exec is known, and then once more. */
    AWAIT(access(file, F_OK) == 0);
    order(&servant, "c");
    assert_status(child_finish(servant.child), 0);
    json_t *process = only_process(parse_json(read_text(file)));

    assert_calls(process, "collect", ROUND);
    assert_contains(string_at(named_row(process, "missing", "the start"), "reason"), "missing");
}

Test(holding, bench_completes_through_su)
{
    const char *line = "su root -s /bin/sh -c '" PYTHON " -c pass'";

    assert_contains(run_ok(GCTRACE("bench", "--runs", "2", line, line)), "collections");
}

Test(holding, children_that_start_at_once_are_each_traced_from_their_first_collection)
{
    const char *file = scratch_path("out.json"), *script = counting_script();
    const char *out = run_ok(GCTRACE(
        "--follow", "-o", file, "--", "sh", "-c",
        format("for i in $(seq %d); do " PYTHON " %s & done; wait", PARALLEL_CHILDREN, script)));
    json_t *processes = value_at(parse_json(read_text(file)), "processes");

    assert_count("processes", json_array_size(processes), PARALLEL_CHILDREN);
    for (size_t i = 0; i < PARALLEL_CHILDREN; i++)
        assert_count("collections", number_at(json_array_get(processes, i), "collections.total"),
                     own_count(out));
}

Test(holding, a_stream_of_short_programs_does_not_use_up_the_targets)
{
    const char *script = "for j in 1 2 3 4; do (for i in $(seq 40); do /bin/true; done) & done; "
                         "wait; exec " PYTHON " -c pass";
    struct outcome outcome =
        run(GCTRACE("--follow", "--max-targets", "32", "--", "sh", "-c", script));

    assert_status(outcome, 0);
    assert_lacks(outcome.err, "limit");
}

/* Each kill comes a little later after the command's first line, while it starts more programs. */
Test(holding, killing_gctrace_at_any_moment_leaves_nothing_stopped)
{
    const char *script = "echo begun; for i in 1 2 3 4 5 6 7 8; do \"$0\" </dev/null; done; "
                         "exec sh -c 'echo ended'";
    struct child *tracers[KILLS];

    for (unsigned i = 0; i < KILLS; i++) {
        tracers[i] =
            child_start(GCTRACE(COUNTING, "--follow", "--", "sh", "-c", script, servant_program()));
        child_await_line(tracers[i], tracers[i]->out, "begun", 1);
        usleep(i * KILL_STEP_US);
        cr_assert(kill(tracers[i]->pid, SIGKILL) == 0);
    }
    /* Waiting for a tracer would kill its whole group. */
    for (unsigned i = 0; i < KILLS; i++)
        AWAIT(strstr(read_text(format("/proc/self/fd/%d", tracers[i]->out)), "ended\n"));
}

/* Gdb puts a breakpoint on the loader's hook, and on leaving writes back the byte that it found. */
Test(holding, a_debugger_that_overlaps_a_trace_leaves_the_loader_as_it_was)
{
    struct servant servant = servant_start(WORDS(servant_program(), servant_library()));
    int pid = servant.child->pid;
    const char *loader = *words_from_lines(
        run_ok(WORDS("grep", "-om1", "/[^ ]*/ld-linux.*", format("/proc/%d/maps", pid))));
    struct child *tracer = tracer_attach(servant.child, WORDS(COUNTING, "--phase", "no_such"));
    size_t probed = changed_bytes(pid, loader);
    struct child *debugger =
        child_start(WORDS("gdb", "-batch", "-nx", "-readnever", "-p", format("%d", pid), "-ex",
                          "continue", "-ex", "detach"));

    cr_assert(probed > 0);
    order(&servant, "c");
    AWAIT(changed_bytes(pid, loader) > probed);
    child_signal(tracer, SIGINT);
    tracer_recording(tracer);
    cr_assert(kill(pid, SIGINT) == 0); /* gdb's Ctrl-C, which does not reach the program */
    assert_status(child_wait(debugger), 0);
    assert_count("changed bytes", changed_bytes(pid, loader), 0);
    order(&servant, "lc");
    assert_status(child_finish(servant.child), 0);
}
