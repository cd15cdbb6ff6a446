#include <signal.h>

#include "base/units.h"
#include "support/trace.h"

SUITE(budget);

#define PROFILE "--profile", "tests/fixtures/callbacks.yaml"

static words collector(const char *calls, const char *collections)
{
    return words_join(WORDS(compile_fixture("callbacks.c", WORDS("gcc", "-O1", "-g"))),
                      WORDS(calls, collections));
}

static json_t *counter(json_t *process, const char *name)
{
    return named_row(process, "counters", name);
}

static double coverage(json_t *row)
{
    return json_number_value(value_at(row, "coverage"));
}

static void check_exact(struct way way, const char *option)
{
    struct trace trace = trace_workload(way, WORDS(PROFILE, option), collector("500", "4"));

    assert_count("visit", number_at(counter(trace.process, "visit"), "count"),
                 number_at(trace.oracle, "calls"));
    cr_assert(coverage(counter(trace.process, "visit")) >= 1);
}

TEST_EVERY_WAY(budget, without_one_the_profiles_callbacks_are_exact, check_exact, "--count")

Test(budget, without_one_a_named_function_is_exact)
{
    check_exact(BY_ATTACH, "--count=visit");
}

Test(budget, callbacks_are_not_probed_unless_asked_for)
{
    struct trace trace = trace_workload(BY_ATTACH, WORDS(PROFILE), collector("1000000", "3"));

    cr_assert_eq(json_array_size(value_at(trace.process, "counters")), 0);
    cr_assert_leq(number_at(trace.process, "overhead.hits"), 12);
}

Test(budget, distorted_collections_count_but_stay_out_of_the_histograms)
{
    struct trace trace =
        trace_workload(BY_ATTACH, WORDS(PROFILE, "--count"), collector("500", "4"));

    assert_count("collections", number_at(trace.process, "collections.total"), 4);
    assert_count("distorted", number_at(trace.process, "distorted.collections"), 4);
    assert_count("distorted pauses", number_at(trace.process, "distorted.pauses.count"), 4);
    assert_count("pauses", number_at(trace.process, "pauses.count"), 0);
    cr_assert_not(has_phase(trace.process, "collect/mark"));
}

static struct trace trace_with_default_budget(words options, words command)
{
    struct child *workload = workload_start(command);
    struct child *tracer = tracer_attach(workload, words_join(WORDS("-f", "json"), options));
    json_t *oracle = workload_work(workload, 1);

    return (struct trace){.process = only_process(tracer_recording(tracer)), .oracle = oracle};
}

Test(budget, callbacks_go_first_and_say_so)
{
    struct trace trace =
        trace_with_default_budget(WORDS(PROFILE, "--count"), collector("6000000", "60"));
    json_t *visit = counter(trace.process, "visit");

    assert_count("collections", number_at(trace.process, "collections.total"), 60);
    assert_count("pauses",
                 number_at(trace.process, "pauses.count") +
                     number_at(trace.process, "distorted.pauses.count"),
                 60);
    cr_assert(number_at(visit, "count") > 0 && number_at(visit, "count") < 6000000);
    cr_assert_lt(coverage(visit), 1);
    /* Each collection makes 100,000 calls. */
    cr_assert_leq(number_at(trace.process, "covered_collections.counters") * 100000,
                  number_at(visit, "count"));
    assert_count("marks", phase_sum(trace.process, "collect/mark", "count"),
                 number_at(trace.process, "pauses.count"));
}

Test(budget, inner_phases_go_next_and_are_estimated_while_collections_stay_exact)
{
    const char *profile = scratch_write(
        "deep.yaml", replace(read_text("tests/fixtures/callbacks.yaml"), "- phase: mark",
                             "- {phase: mark, inside: [{phase: visit}]}"));
    struct trace trace = trace_with_default_budget(
        WORDS("--profile", profile), words_join(collector("100", "1500"), WORDS("1000000")));
    uint64_t marks = phase_sum(trace.process, "collect/mark", "count");

    assert_count("collections", number_at(trace.process, "collections.total"), 1500);
    assert_count("pauses", number_at(trace.process, "pauses.count"), 1500);
    assert_count("estimated pauses", number_at(trace.process, "estimated.pauses"), 0);
    cr_assert(marks > 0 && marks < 1500, "%llu marks", (unsigned long long)marks);
    assert_near("covered collections", number_at(trace.process, "covered_collections.phases"),
                marks, 0.01, 3);
    assert_near("marks", phase_sum(trace.process, "collect/mark", "estimated_count"), 1500, 0.02,
                0);
    assert_near("marking", phase_sum(trace.process, "collect/mark", "estimated_total_ns"),
                number_at(trace.process, "pauses.total_ns"), 0.05, 0);
    assert_nothing_lost(trace.process);
}

/* Reads on from interval `*nth` to one that has collections, with or without counted visits. */
static void await_interval(struct child *tracer, unsigned *nth, bool armed)
{
    for (uint64_t deadline = deadline_from_now();;) {
        json_t *process =
            only_process(parse_json(child_await_line(tracer, tracer->out, "{", ++*nth)));

        if (number_at(process, "collections.total") > 0 &&
            (number_at(counter(process, "visit"), "count") > 0) == armed)
            return;
        cr_assert(monotonic_ns() < deadline, "the site is never %s",
                  armed ? "armed again" : "disarmed");
    }
}

/* Every collection visits, so an interval with collections and no visit had the site disarmed. */
static void check_comes_back(struct way way, const char *share)
{
    struct child *workload = workload_start(collector("1000000", "1000000000"));
    struct child *tracer =
        tracer_attach(workload, WORDS(PROFILE, "--count", "--max-overhead", share, "-i", "100ms",
                                      "-f", "json", "--link", usable_link(way)));
    unsigned nth = 0;

    child_nudge(workload);
    for (int times = 0; times < 2; times++) {
        await_interval(tracer, &nth, true);
        await_interval(tracer, &nth, false);
    }
    child_signal(tracer, SIGINT);
    struct outcome outcome = child_wait(tracer);
    words line = words_from_lines(outcome.out);

    assert_status(outcome, 0);
    while (line[1])
        line++;
    json_t *whole = only_process(parse_json(*line));

    /* Each time that it is armed, it distorts one collection or two. */
    cr_assert_geq(number_at(whole, "distorted.collections"), 2);
    cr_assert_gt(number_at(whole, "overhead.estimated_ns"), 50000000);
}

TEST_ONE_WAY(budget, a_disarmed_site_comes_back_when_there_is_credit_again_multi, check_comes_back,
             false, "multi", "20")
TEST_ONE_WAY(budget, a_disarmed_site_comes_back_when_there_is_credit_again_perf, check_comes_back,
             false, "perf", "20")

static uint64_t calls_of(const char *name, words command)
{
    return number_at(counter(trace_workload(BY_ATTACH, WORDS("--count"), command).process, name),
                     "count");
}

Test(budget, edges_added_to_a_cpython_heap_move_visit_reachable_by_as_many)
{
    const char *script = "tests/fixtures/cpython_edges.py";
    uint64_t few = calls_of("visit_reachable", WORDS("env", "PYTHONHASHSEED=0", "/usr/bin/python3",
                                                     "-S", script, "10000"));
    uint64_t many = calls_of("visit_reachable", WORDS("env", "PYTHONHASHSEED=0", "/usr/bin/python3",
                                                      "-S", script, "22345"));

    assert_count("added calls", many - few, 12345);
}

Test(budget, each_survivor_in_stripped_pypy_is_a_call_of_the_drag_out_family)
{
    const char *script = "tests/fixtures/pypy_survivors.py";
    uint64_t few =
        calls_of("drag_out_family", WORDS("/usr/bin/pypy3", "--jit", "off", script, "10000"));
    uint64_t many =
        calls_of("drag_out_family", WORDS("/usr/bin/pypy3", "--jit", "off", script, "30000"));

    cr_assert(many - few >= 20000 && many - few <= 3 * 20000 + 1000, "%llu more calls",
              (unsigned long long)(many - few));
}
