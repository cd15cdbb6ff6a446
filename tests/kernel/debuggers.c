/* The agent has no probes in a process that is under ptrace, and says so. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/serve.h"
#include "targets.h"

SUITE(debuggers);

#define CALLS "gctrace_phase_duration_seconds_count"
#define GAP "gctrace_missing_site", WORDS("site=\"debugger\"")

/* As CRIU and gdb begin. */
static void seize(int pid)
{
    cr_assert(ptrace(PTRACE_SEIZE, pid, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0 &&
              waitpid(pid, NULL, __WALL) == pid);
}

static void go_on(int pid)
{
    cr_assert(ptrace(PTRACE_CONT, pid, 0, 0) == 0);
}

static void let_go(int pid)
{
    cr_assert(ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0 && waitpid(pid, NULL, __WALL) == pid &&
              ptrace(PTRACE_DETACH, pid, 0, 0) == 0);
}

static struct server serve_calls(int pid, struct way way)
{
    return serve_start(WORDS("-p", format("%d", pid), "--phase", "collect", "--max-overhead",
                             "none", "--link", usable_link(way)));
}

static double traced_seconds(struct server server)
{
    return samples_sum(serve_scrape(server), "gctrace_traced_seconds_total", NULL);
}

/* Call it while the probes are out. */
static void let_go_and_await_probes(struct server server, int pid)
{
    double before = traced_seconds(server);

    cr_assert_eq(traced_seconds(server), before, "the gap counts as traced time");
    let_go(pid);
    AWAIT(traced_seconds(server) > before);
}

static void check_gap(struct way way, bool is_seized_first)
{
    const char *program = servant_program();
    struct servant servant = servant_start(WORDS(program));
    int pid = servant.child->pid;

    if (is_seized_first)
        seize(pid);
    struct server server = serve_calls(pid, way);

    if (!is_seized_first) {
        order(&servant, "c");
        cr_assert(changed_bytes(pid, program) > 0);
        seize(pid);
    }
    serve_await_sum(server, GAP, 1);
    AWAIT(changed_bytes(pid, program) == 0);
    go_on(pid);
    order(&servant, "ccc");
    let_go_and_await_probes(server, pid);
    order(&servant, "c");
    serve_await_sum(server, CALLS, NULL, (is_seized_first ? 1.0 : 2.0) * ROUND);

    /* And the next time too. */
    seize(pid);
    AWAIT(changed_bytes(pid, program) == 0);
    cr_assert(ptrace(PTRACE_DETACH, pid, 0, 0) == 0);
    serve_stop(server);
    assert_status(child_finish(servant.child), 0);
}

TEST_ONE_WAY(debuggers, probes_go_and_come_back_multi, check_gap, false, "multi", false)
TEST_ONE_WAY(debuggers, probes_go_and_come_back_perf, check_gap, false, "perf", false)
TEST_ONE_WAY(debuggers, a_process_that_is_seized_already_is_probed_later, check_gap, false, NULL,
             true)

/* gdb saves the byte under its breakpoint, and writes it back as it leaves. */
static void check_gdb(struct way way, const char *place)
{
    const char *program = servant_program();
    struct servant servant = servant_start(WORDS(program));
    int pid = servant.child->pid;
    struct server server = serve_calls(pid, way);
    struct child *gdb = child_start(WORDS("gdb", "-nx", "-q", "-p", format("%d", pid)));
    const char *orders = format("break %s\necho \\nset\\n\ncontinue\n", place);

    serve_await_sum(server, GAP, 1);
    cr_assert(write(gdb->input, orders, strlen(orders)) > 0);
    child_await_line(gdb, gdb->out, "set", 1);
    AWAIT(changed_bytes(pid, program) == 1);
    serve_stop(server);
    cr_assert(kill(pid, SIGINT) == 0); /* gdb's Ctrl-C, which does not reach the program */
    assert_status(child_finish(gdb), 0);
    assert_count("changed bytes", changed_bytes(pid, program), 0);
    order(&servant, "c");
    assert_status(child_finish(servant.child), 0);
}

TEST_ONE_WAY(debuggers, gdb_can_break_at_a_probed_instruction_multi, check_gdb, false, "multi",
             "*collect")
TEST_ONE_WAY(debuggers, gdb_can_break_at_a_probed_instruction_perf, check_gdb, false, "perf",
             "*collect")

Test(debuggers, a_pause_from_before_the_gap_is_not_ended_by_one_from_after_it)
{
    struct servant python =
        servant_start(WORDS("/usr/bin/python3", "-B", "tests/fixtures/cpython_stepped.py"));
    int pid = python.child->pid;
    struct server server = serve_start(WORDS("-p", format("%d", pid), "--max-overhead", "none"));

    order(&python, "(");
    AWAIT(samples_sum(serve_scrape(server), "gctrace_open_pause_seconds", NULL) > 0);
    seize(pid);
    serve_await_sum(server, "gctrace_lower_bound", WORDS("of=\"pauses\""), 1);
    serve_await_sum(server, "gctrace_open_pause_seconds", NULL, 0);
    go_on(pid);
    order(&python, ")(");
    let_go_and_await_probes(server, pid);
    order(&python, ")()");
    const char *metrics = serve_scrape(server);

    cr_assert_eq(samples_sum(metrics, "gctrace_pause_duration_seconds_count", NULL), 1);
    cr_assert_eq(samples_sum(metrics, "gctrace_collections_total", NULL), 1);
    cr_assert_eq(samples_sum(metrics, "gctrace_open_pause_seconds", NULL), 0);
}

static unsigned semaphore_of(int pid, const char *program)
{
    const char *symbol =
        run_ok(WORDS("sh", "-c", "nm \"$0\" | grep obeying_tick_semaphore", program));

    return (unsigned)ptrace(PTRACE_PEEKDATA, pid, strtoull(symbol, NULL, 16), 0) & UINT16_MAX;
}

Test(debuggers, taking_out_a_perf_link_lowers_its_semaphore_once)
{
    const char *program = scratch_copy(
        compile_fixture("obeying.c", WORDS("gcc", "-O1", "-pthread", "-no-pie", "-DWITH_USDT")),
        "usdt");
    const char *profile = scratch_write(
        "tick.yaml", "name: ticks\n"
                     "detect: [{symbol: obeying_tick_semaphore}]\n"
                     "probes: [{collection: tick, find: [{usdt: \"obeying:tick\"}]}]\n");
    struct servant servant = servant_start(WORDS(program));
    int pid = servant.child->pid;
    struct server server =
        serve_start(WORDS("-p", format("%d", pid), "--profile", profile, "--link", "perf"));

    order(&servant, "c");
    serve_await_sum(server, "gctrace_collections_total", NULL, ROUND);
    seize(pid);
    serve_await_sum(server, GAP, 1);
    serve_stop(server);
    assert_count("the semaphore", semaphore_of(pid, program), 0);
}

Test(debuggers, top_leaves_a_seized_process_alone_and_draws_no_verdict)
{
    struct servant python =
        servant_start(WORDS("/usr/bin/python3", "-B", "tests/fixtures/cpython_stepped.py"));

    seize(python.child->pid);
    json_t *process = only_process(parse_json(
        run_ok(GCTRACE("top", "-p", format("%d", python.child->pid), "-d", "1.1", "-f", "json"))));

    assert_contains(string_at(named_row(process, "missing", "debugger"), "reason"), "taken out");
    cr_assert_str_eq(string_at(process, "assessment.outlook"), "not_enough_evidence");
    assert_count("traced time", number_at(process, "duration_ns"), 0);
}
