/* However a trace ends, the report is complete and the target is unharmed. */
#include <signal.h>

#include "base/units.h"
#include "support/toy.h"

SUITE(lifetime);

#define AS_JSON TOY_PROFILE, "--max-overhead", "none", "-f", "json"

static void assert_still_works(struct child *toy)
{
    assert_count("collections", number_at(workload_work(toy, 2), "collect.count"), 20);
    assert_status(child_finish(toy), 0);
}

static void check_signal(int signal)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *tracer = tracer_attach(toy, WORDS(AS_JSON));
    json_t *oracle = workload_work(toy, 1);

    child_signal(tracer, signal);
    assert_toy_collections(only_process(tracer_recording(tracer)), oracle);
    assert_still_works(toy);
}

Test(lifetime, ctrl_c_gives_a_complete_report)
{
    check_signal(SIGINT);
}

Test(lifetime, sigterm_gives_a_complete_report)
{
    check_signal(SIGTERM);
}

Test(lifetime, duration_gives_a_complete_report)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    uint64_t start = monotonic_ns();
    struct child *tracer = tracer_attach(toy, WORDS(AS_JSON, "-d", "1500ms"));

    /* Probes count while the tracer is frozen, and the trace cannot end before the work does. */
    child_signal(tracer, SIGSTOP);
    json_t *oracle = workload_work(toy, 1);

    child_signal(tracer, SIGCONT);
    json_t *recording = tracer_recording(tracer);

    assert_between("duration", number_at(recording, "duration_ns"), 1500 * NS_PER_MS,
                   monotonic_ns() - start);
    assert_toy_collections(only_process(recording), oracle);
    assert_still_works(toy);
}

Test(lifetime, killed_target_gives_a_complete_report)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *tracer = tracer_attach(toy, WORDS(AS_JSON));
    json_t *oracle = workload_work(toy, 1);

    child_signal(toy, SIGKILL);
    assert_toy_collections(only_process(tracer_recording(tracer)), oracle);
}

Test(lifetime, target_outlives_a_killed_tracer)
{
    struct child *toy = workload_start(WORDS(TOY("-O2", "-DWITH_USDT")));
    struct child *tracer = tracer_attach(toy, WORDS(AS_JSON));

    workload_work(toy, 1);
    child_signal(tracer, SIGKILL);
    assert_status(child_wait(tracer), 128 + SIGKILL);
    assert_still_works(toy);
}

Test(lifetime, intervals_add_up_to_the_whole_which_comes_last)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *tracer = tracer_attach(toy, WORDS(AS_JSON, "-i", "100ms"));
    json_t *oracle = workload_work(toy, 1);
    unsigned lines = 0;
    uint64_t deadline = deadline_from_now();
    uint64_t seen = 0, expected = number_at(oracle, "collect.count");

    /* The last line is one in which nothing happened, so intervals are not cumulative. */
    for (uint64_t last = 1; seen < expected || last > 0; seen += last) {
        const char *line = child_await_line(tracer, tracer->out, "{", ++lines);

        last = number_at(only_process(parse_json(line)), "collections.total");
        cr_assert(seen + last <= expected && monotonic_ns() < deadline,
                  "the intervals do not add up");
    }
    assert_status(child_finish(toy), 0);
    struct outcome outcome = child_wait(tracer);
    words line = words_from_lines(outcome.out);

    assert_status(outcome, 0);
    while (line[1])
        line++;
    assert_toy_collections(only_process(parse_json(*line)), oracle);
}

static void check_bystander(struct way way, const char *program)
{
    struct child *toy = workload_start(WORDS(program)), *bystander = workload_start(WORDS(program));
    struct child *tracer = tracer_attach(toy, WORDS(AS_JSON, "--link", usable_link(way)));

    workload_work(bystander, 1);
    json_t *oracle = workload_work(toy, 1);

    child_finish(toy);
    assert_toy_collections(only_process(tracer_recording(tracer)), oracle);
}

TEST_ONE_WAY(lifetime, other_process_is_not_counted_multi, check_bystander, false, "multi",
             TOY("-O2"))
TEST_ONE_WAY(lifetime, other_process_is_not_counted_perf, check_bystander, false, "perf",
             TOY("-O2"))

Test(lifetime, two_targets_are_traced_apart_until_both_exit)
{
    struct child *toys[] = {workload_start(WORDS(TOY("-O2"))), workload_start(WORDS(TOY("-O2")))};
    struct child *tracer = tracer_attach(toys[0], WORDS(AS_JSON, "-p", format("%d", toys[1]->pid)));
    json_t *oracles[2];

    oracles[0] = workload_work(toys[0], 1);
    child_finish(toys[0]);
    workload_work(toys[1], 1);
    oracles[1] = workload_work(toys[1], 2);
    child_finish(toys[1]);
    json_t *processes = value_at(tracer_recording(tracer), "processes");

    assert_count("processes", json_array_size(processes), 2);
    for (size_t i = 0; i < COUNT_OF(toys); i++) {
        json_t *process = json_array_get(processes, i);

        assert_count("pid", number_at(process, "pid"), (uint64_t)toys[i]->pid);
        assert_toy_collections(process, oracles[i]);
    }
}

Test(lifetime, launch_keeps_the_commands_stdout_and_exit_status)
{
    struct outcome outcome = run(GCTRACE(TOY_PROFILE, "--", TOY("-O2"), "7"));

    assert_status(outcome, 7);
    cr_assert_str_eq(outcome.out, "ready\n");
    assert_contains(outcome.err, "Tracing");
}

Test(lifetime, ctrl_c_ends_a_launched_command_and_gives_the_table)
{
    struct child *tracer = workload_start(GCTRACE(TOY_PROFILE, "--", TOY("-O2")));

    workload_work(tracer, 1);
    child_signal(tracer, SIGINT);
    struct outcome outcome = child_wait(tracer);

    assert_status(outcome, 128 + SIGINT);
    assert_contains(outcome.err, "young");
    assert_lacks(outcome.out, "unexplained");
}
