/* A process that moves, patches or discards its code lives on, and no count is silently wrong. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "targets.h"

SUITE(changed_code);

#define ORIGINAL_ANSWER 11
#define PATCHED_ANSWER 101

static const char *program(void)
{
    return compile_fixture("rewriting.c", WORDS("gcc", "-O1"));
}

static const char *moving_profile(void)
{
    return scratch_write("moving.yaml", "name: moving\ndetect: [{symbol: collect}]\n"
                                        "moves_code: {setting: the letter m, until: has_started}\n"
                                        "probes: [{phase: collect, role: pause}]\n");
}

Test(changed_code, a_runtime_that_moves_its_code_as_it_starts_is_refused_by_its_setting)
{
    struct outcome outcome =
        run(GCTRACE("--profile", moving_profile(), "--", "sh", "-c", "exec \"$0\" msc", program()));

    assert_status(outcome, 1);
    assert_contains(outcome.out, "ready\n");
    assert_contains(outcome.err, "the cause is the letter m");
}

Test(changed_code, a_runtime_that_could_move_its_code_is_traced_from_the_end_of_its_start)
{
    const char *file = scratch_path("out.json");

    run_ok(GCTRACE("--profile", moving_profile(), "-o", file, "--", program(), "scc"));
    json_t *process = only_process(parse_json(read_text(file)));

    assert_calls(process, "collect", 2 * ROUND);
    assert_no_caveat(process);
}

Test(changed_code, attaching_during_the_start_puts_no_probe_in_before_the_move)
{
    struct servant servant = servant_start(WORDS(program()));
    struct child *tracer =
        child_start(GCTRACE("--profile", moving_profile(), "-p", format("%d", servant.child->pid)));

    child_await_line(tracer, tracer->err, "Waiting", 1);
    assert_count("changed bytes", changed_bytes(servant.child->pid, program()), 0);
    cr_assert_eq(order(&servant, "msc"), ORIGINAL_ANSWER);
    child_await_line(tracer, tracer->err, "gctrace: cannot attach", 1);
    assert_status(child_finish(servant.child), 0);
    assert_status(child_wait(tracer), 1);
}

static void check_refused(const char *letters, const char *reason, int answer)
{
    struct servant servant = servant_start(WORDS(program(), letters));
    struct outcome outcome = run(GCTRACE(COUNTING, "-p", format("%d", servant.child->pid)));

    assert_status(outcome, 1);
    assert_contains(outcome.err, reason);
    cr_assert_eq(order(&servant, "c"), answer);
}

Test(changed_code, attaching_after_a_move_is_refused)
{
    check_refused("m", "runs a copy of the code", ORIGINAL_ANSWER);
}

Test(changed_code, attaching_to_patched_code_is_refused_and_leaves_the_patch)
{
    check_refused("p", "has changed the instruction", PATCHED_ANSWER);
}

Test(changed_code, attaching_to_writable_code_is_refused)
{
    check_refused("w", "writable", ORIGINAL_ANSWER);
}

/* Returns the process's record, once the tracer has left. */
static json_t *change_under_trace(struct servant *servant, const char *letters)
{
    struct child *tracer = count_calls(servant, BY_ATTACH);

    order(servant, letters);
    child_signal(tracer, SIGINT);
    return only_process(tracer_recording(tracer));
}

Test(changed_code, breakpoints_are_taken_out_of_a_copy_that_has_not_run_yet)
{
    struct servant servant = servant_start(WORDS(program()));
    json_t *process = change_under_trace(&servant, "cm");

    assert_calls(process, "collect", ROUND);
    assert_contains(string_at(named_row(process, "missing", "the rest of the run"), "reason"),
                    "runs a copy");
    cr_assert_eq(order(&servant, "c"), ORIGINAL_ANSWER);
}

Test(changed_code, a_patch_made_during_a_trace_is_reported_and_outlasts_it)
{
    struct servant servant = servant_start(WORDS(program()));
    json_t *process = change_under_trace(&servant, "cpc");

    assert_contains(string_at(named_row(process, "missing", "the rest of the run"), "reason"),
                    "has changed the instruction");
    cr_assert_eq(order(&servant, "c"), PATCHED_ANSWER);
}

Test(changed_code, probes_on_discarded_pages_are_put_back_with_a_caveat)
{
    struct servant servant = servant_start(WORDS(program()));
    struct child *tracer = count_calls(&servant, BY_ATTACH);
    int probed = order(&servant, "k");

    order(&servant, "d");
    AWAIT(order(&servant, "k") == probed);
    tracer_await_sleep(tracer, IN_EVENT_LOOP);
    order(&servant, "c");
    json_t *process = only_process(dismiss(&servant, tracer));

    assert_calls(process, "collect", ROUND);
    assert_contains(string_at(named_row(process, "missing", "all counts"), "reason"), "vanished");
}

Test(changed_code, a_checksum_of_the_code_differs_only_while_it_is_traced)
{
    struct servant servant = servant_start(WORDS(program()));
    int untraced = order(&servant, "k");
    struct child *tracer = count_calls(&servant, BY_ATTACH);

    cr_assert_neq(order(&servant, "k"), untraced);
    child_signal(tracer, SIGINT);
    tracer_recording(tracer);
    cr_assert_eq(order(&servant, "k"), untraced);
}

Test(changed_code, code_made_writable_during_a_trace_gets_its_instructions_back)
{
    struct servant servant = servant_start(WORDS(program()));
    int untraced = order(&servant, "k");

    assert_calls(change_under_trace(&servant, "cwc"), "collect", 2 * ROUND);
    cr_assert_eq(order(&servant, "k"), untraced);
    cr_assert_eq(order(&servant, "c"), ORIGINAL_ANSWER);
}

/* The limit that the README states: nothing tells gctrace that an unknown program will do this. */
Test(changed_code, a_command_that_a_copied_breakpoint_kills_is_told_why)
{
    struct child *tracer = child_start(GCTRACE(COUNTING, "--", program()));
    const char *pid = child_await_line(tracer, tracer->out, "done ", 1) + strlen("done "),
               *status = format("/proc/%ld/status", strtol(pid, NULL, 10));

    /* Otherwise gctrace could find the copy, and take the breakpoint out, before it is reached. */
    kill(tracer->pid, SIGSTOP);
    cr_assert_eq(write(tracer->input, "mc", 2), 2);
    for (uint64_t deadline = deadline_from_now(); !strstr(read_text(status), "(zombie)");)
        wait_a_moment(deadline, "the command's death");
    kill(tracer->pid, SIGCONT);
    struct outcome outcome = child_wait(tracer);

    assert_status(outcome, 128 + SIGTRAP);
    assert_contains(outcome.err, "copies its own code");
}
