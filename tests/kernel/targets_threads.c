/* The thread that holds the probes exits during the trace. */
#include "targets.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define MULTI ((struct way){.link = "multi"})
#define EXITS_BEFORE_PRUNING 6

static void assert_may_be_too_low(json_t *process)
{
    assert_contains(string_at(named_row(process, "missing", "all counts"), "reason"),
                    "may be too low");
}

/* Ends the thread, and waits until the tracer has anchors on this many threads, dead or alive. */
static void hand_over(struct servant *servant, const struct child *tracer, size_t holders)
{
    /* Once the main thread is gone, another test's tracer can take out the loader's breakpoint. */
    static size_t sites;
    pid_t pid = servant->child->pid;

    if (!sites)
        sites = changed_bytes(pid, servant_program()) +
                changed_bytes(pid, realpath("/lib64/ld-linux-x86-64.so.2", (char[PATH_MAX]){0}));
    cr_assert(sites > 1);
    order(servant, "x");
    AWAIT(descriptors(tracer->pid, "anon_inode:[perf_event]") == holders * sites);
}

Test(targets, threads_exit_in_turn_after_attach_multi)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = count_calls(&servant, MULTI);

    for (size_t exits = 1; exits <= EXITS_BEFORE_PRUNING; exits++) {
        hand_over(&servant, tracer, exits);
        order(&servant, "ct");
    }
    json_t *process = only_process(dismiss(&servant, tracer));

    assert_calls(process, "collect", 2 * ROUND * EXITS_BEFORE_PRUNING);
    assert_no_caveat(process);
}

Test(targets, anchors_of_exited_threads_are_closed_and_the_risk_is_named_multi)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = count_calls(&servant, MULTI);

    for (size_t exits = 1; exits <= EXITS_BEFORE_PRUNING; exits++)
        hand_over(&servant, tracer, exits);
    hand_over(&servant, tracer, 1);
    order(&servant, "x");
    assert_may_be_too_low(only_process(dismiss(&servant, tracer)));
}

Test(targets, threads_that_exit_in_a_rush_never_lower_a_count_silently_multi)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = count_calls(&servant, MULTI);

    order(&servant, "cxcxtxc");
    json_t *process = only_process(dismiss(&servant, tracer));

    if (phase_sum(process, "collect", "count") != 4 * ROUND)
        assert_may_be_too_low(process);
}

/* The tracer is frozen while the main thread exits and another tracer takes the breakpoints out. */
static void check_other_tracer_leaves(bool process_ends_first)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = count_calls(&servant, MULTI), *other = count_calls(&servant, MULTI);

    child_signal(tracer, SIGSTOP);
    int thread = order(&servant, "cx");

    child_signal(other, SIGINT);
    assert_status(child_finish(other), 0);
    AWAIT(changed_bytes(thread, servant_program()) == 0);
    order(&servant, "c");
    if (!process_ends_first) {
        child_signal(tracer, SIGCONT);
        AWAIT(changed_bytes(thread, servant_program()) > 0);
    }
    assert_status(child_finish(servant.child), 0);
    if (process_ends_first)
        child_signal(tracer, SIGCONT);
    json_t *process = only_process(tracer_recording(tracer));

    assert_calls(process, "collect", ROUND);
    assert_may_be_too_low(process);
}

Test(targets, probes_that_another_tracer_took_out_are_put_back_and_reported_multi)
{
    check_other_tracer_leaves(false);
}

Test(targets, process_that_ends_before_its_probes_are_put_back_is_reported_multi)
{
    check_other_tracer_leaves(true);
}

Test(targets, perf_links_say_so_when_the_main_thread_exits_just_before_the_end)
{
    struct servant servant = servant_start(WORDS(servant_program()));
    struct child *tracer = count_calls(&servant, (struct way){.link = "perf"});

    child_signal(tracer, SIGSTOP);
    order(&servant, "cxc");
    assert_status(child_finish(servant.child), 0);
    child_signal(tracer, SIGCONT);
    assert_may_be_too_low(only_process(tracer_recording(tracer)));
}

static uint64_t calls_so_far(const char *file)
{
    json_t *process = access(file, R_OK) ? NULL : only_process(parse_json(read_text(file)));

    return process && has_phase(process, "collect") ? phase_sum(process, "collect", "count") : 0;
}

Test(targets, perf_links_move_on_each_time_that_their_thread_exits)
{
    const char *file = scratch_path("recording.json");
    struct servant servant = servant_start(WORDS(servant_program()));

    tracer_attach(servant.child, WORDS(COUNTING, "--link", "perf", "-i", "100ms", "-o", file));
    for (int exits = 0; exits < 2; exits++) {
        order(&servant, "x");
        uint64_t before = calls_so_far(file), deadline = deadline_from_now();

        /* More than can have been waiting for the next interval at the exit. */
        for (uint64_t seen = before, rises = 0; rises < 3; seen = calls_so_far(file)) {
            rises += seen > before;
            before = seen;
            order(&servant, "c");
            wait_a_moment(deadline, "calls to be counted again");
        }
    }
}
