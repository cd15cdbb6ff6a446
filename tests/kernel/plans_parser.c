/* What serve does while a file is being planned, and when the sandbox that plans it fails. */
#include <signal.h>
#include <stdlib.h>

#include "support/debuginfod.h"
#include "support/serve.h"
#include "support/toy.h"

SUITE(plans_parser);

#define FAILURES "gctrace_attach_failures_total"
#define PER_ROUND 10

struct stall {
    struct server server;
    const char *known, *stripped;
    struct debuginfod debuginfod;
};

static void await_targets(const struct stall *stall, double count)
{
    serve_await_sum(stall->server, "gctrace_targets", NULL, count);
}

/* One process is traced, and a second is waiting for its plan. */
static struct stall stall_planning(void)
{
    struct stall stall = {.known = scratch_copy(TOY("-O2"), "toy-known"),
                          .stripped = scratch_copy(TOY("-O1"), "toy-stripped"),
                          .debuginfod = debuginfod_start()};

    run_ok(WORDS("strip", stall.stripped));
    workload_start(WORDS(stall.known));
    stall.server = serve_start(WORDS(TOY_PROFILE, "--max-overhead", "none", "--match",
                                     format("^%s", scratch_path("toy"))));
    workload_start(WORDS(stall.stripped));
    debuginfod_await(&stall.debuginfod);
    return stall;
}

static pid_t parser_of(const struct stall *stall)
{
    const char *pid = run_ok(WORDS("pgrep", "--parent", format("%d", stall->server.child->pid)));

    return (pid_t)strtol(pid, NULL, 10);
}

Test(plans_parser, scrapes_and_other_processes_are_served_while_a_file_is_being_planned)
{
    struct stall stall = stall_planning();
    struct child *same_file = workload_start(WORDS(stall.known));

    await_targets(&stall, 2);
    workload_work(same_file, 1);
    serve_await_sum(stall.server, "gctrace_collections_total", NULL, PER_ROUND);

    /* This one has to wait its turn, and then both are traced. */
    workload_start(WORDS(scratch_copy(stall.known, "toy-new")));
    cr_assert_eq(samples_sum(serve_scrape(stall.server), "gctrace_targets", NULL), 2);
    debuginfod_refuse(&stall.debuginfod);
    await_targets(&stall, 4);
    cr_assert_eq(samples_sum(serve_scrape(stall.server), FAILURES, NULL), 0);
}

static void check_signal(int signal, const char *why)
{
    struct stall stall = stall_planning();

    cr_assert(kill(parser_of(&stall), signal) == 0);
    serve_await_sum(stall.server, FAILURES, NULL, 1);
    /* Processes take turns, so a second try at the file would come before this other one. */
    workload_start(WORDS(stall.stripped));
    workload_start(WORDS(scratch_copy(stall.known, "toy-new")));
    await_targets(&stall, 2);
    cr_assert_not(debuginfod_has_request(&stall.debuginfod, 0), "the file was tried again");
    cr_assert_eq(samples_sum(serve_scrape(stall.server), FAILURES, NULL), 1);
    assert_contains(serve_stop(stall.server).err,
                    format("cannot analyse %s: the parser %s", stall.stripped, why));
}

Test(plans_parser, a_crash_costs_one_file_which_is_not_tried_again)
{
    check_signal(SIGSEGV, "crashed (SIGSEGV)");
}

/* The signal is the one that its timer sends. */
Test(plans_parser, running_out_of_time_costs_one_file_which_is_not_tried_again)
{
    check_signal(SIGPROF, "needed more than 20.0 s of CPU time");
}

/* Before it prints a pack, the demangler searches a type that doubles at each of 60 levels. */
static const char *endless_cpp_name(void)
{
    const char *type = "S_IiiE";
    for (int i = 0; i < 59; i++)
        type = format("S_I%sS%s%c_E", type, i < 36 ? "" : "1",
                      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i % 36]);
    return format("_Z7endless1ADp%s", type);
}

Test(plans_parser, a_file_that_makes_it_loop_is_refused)
{
    const char *toy = TOY("-O2", format("-Wl,--defsym=%s=main", endless_cpp_name()));
    struct outcome outcome = run(GCTRACE("list", "--phase", "endless", toy));

    assert_status(outcome, 1);
    assert_contains(outcome.err, "the parser needed more than 20.0 s of CPU time");
}

/* Its program has every profile's text, and to look at one sandbox could start another. */
Test(plans_parser, serve_does_not_select_its_own_sandbox)
{
    struct server server =
        serve_start(WORDS(TOY_PROFILE, "--phase", "main", "--match", "^gctrace-sandbox", "--match",
                          format("^%s", scratch_path("toy"))));

    for (int count = 1; count <= 3; count++) {
        workload_start(WORDS(scratch_copy(TOY("-O2"), format("toy%d", count))));
        serve_await_sum(server, "gctrace_targets", NULL, count);
    }
    cr_assert_eq(samples_count(serve_scrape(server), "gctrace_traced_seconds_total", NULL), 3);
    assert_lacks(serve_stop(server).err, "cannot");
}
