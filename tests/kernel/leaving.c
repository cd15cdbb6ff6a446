/* Ways out of a function that kill a target under return probes, or that skip its exits. */
#include "base/text.h"
#include "support/trace.h"

SUITE(leaving);

#define ROUNDS 5
#define NAP_NS 2000000ULL

static const char *const builds[][4] = {
    {"g++", "-O0"}, {"g++", "-O2"}, {"g++", "-O2", "-rdynamic"}};

static struct trace trace_way(words build, const char *way, words phases)
{
    return trace_workload(BY_ATTACH, phases, WORDS(compile_fixture("leaving.cc", build), way));
}

static void check_abandoned(const char *way)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct trace trace = trace_way(builds[i], way, WORDS("--phase=outer", "--phase=inner"));

        assert_count("outer", phase_sum(trace.process, "outer", "count"), ROUNDS);
        assert_count("inner", phase_sum(trace.process, "outer/inner", "count"), ROUNDS);
        assert_count("abandoned", number_at(trace.process, "lost.abandoned"), 2ULL * ROUNDS);
        for (words path = WORDS("outer", "outer/inner"); *path; path++)
            assert_between(*path, phase_clocked_ns(trace.process, *path),
                           number_at(trace.oracle, "inside_ns"),
                           number_at(trace.oracle, "returning_ns"));
    }
}

Test(leaving, by_an_exception_is_counted_and_the_next_span_is_right)
{
    check_abandoned("exception");
}

Test(leaving, by_longjmp_is_counted_and_the_next_span_is_right)
{
    check_abandoned("longjmp");
}

Test(leaving, by_pthread_exit_is_counted_and_the_next_span_is_right)
{
    check_abandoned("pthread_exit");
}

Test(leaving, a_path_that_skips_a_phase_does_not_end_its_abandoned_span)
{
    words program = WORDS(compile_fixture("joining.cc", WORDS("g++", "-O2")));
    words all = WORDS("--phase=sometimes", "--phase=last", "--phase=host");
    json_t *alone = trace_workload(BY_ATTACH, WORDS("--phase=sometimes"), program).process;
    json_t *nested = trace_workload(BY_ATTACH, all, program).process;

    assert_count("alone", phase_sum(alone, "sometimes", "count"), ROUNDS);
    assert_count("abandoned alone", number_at(alone, "lost.abandoned"), ROUNDS);
    assert_count("single-stepped: only the return of host, where returns are",
                 number_at(list_sites(words_join(all, program)), "single_stepped"),
                 text_equal(DEBIAN_ARCH, "amd64"));
    assert_count("host", phase_sum(nested, "host", "count"), 2ULL * ROUNDS);
    assert_count("sometimes", phase_sum(nested, "host/sometimes", "count"), ROUNDS);
    assert_count("last", phase_sum(nested, "host/last", "count"), 2ULL * ROUNDS);
    assert_count("abandoned", number_at(nested, "lost.abandoned"), 2ULL * ROUNDS);
}

static void check_all_return(const char *way)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct trace trace = trace_way(builds[i], way, WORDS("--phase=outer", "--phase=inner"));

        assert_count("inner", phase_sum(trace.process, "outer/inner", "count"), 2ULL * ROUNDS);
        assert_nothing_lost(trace.process);
    }
}

Test(leaving, a_fiber_that_switches_away_and_back_loses_nothing)
{
    check_all_return("fiber");
}

Test(leaving, a_seccomp_allow_list_is_no_obstacle)
{
    check_all_return("seccomp");
}

Test(leaving, a_tail_calls_time_belongs_to_the_span_also_in_another_library)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        struct trace trace =
            trace_way(builds[i], "return", WORDS("--phase=napper", "--phase=tail_caller"));

        for (words path = WORDS("tail_caller", "tail_caller/napper"); *path; path++) {
            assert_count(*path, phase_sum(trace.process, *path, "count"), ROUNDS);
            assert_between(*path, phase_clocked_ns(trace.process, *path), ROUNDS * NAP_NS,
                           number_at(trace.oracle, "napping_ns"));
        }
        assert_nothing_lost(trace.process);
    }
}

Test(leaving, recursion_100_deep_is_timed_or_counted_as_too_deep)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        json_t *process = trace_way(builds[i], "return", WORDS("--phase=recurse")).process;

        assert_count("outermost", phase_sum(process, "recurse", "count"), 1);
        assert_count("calls",
                     phase_sum(process, "/recurse", "count") + number_at(process, "lost.too_deep"),
                     100);
        assert_count(
            "unmatched",
            number_at(process, "lost.unmatched_end") + number_at(process, "lost.abandoned"), 0);
    }
}

Test(leaving, by_a_d_exception_is_counted)
{
    const char *program = compile_fixture("leaving.d", WORDS("gdc", "-O2"));
    json_t *process = trace_workload(BY_ATTACH, WORDS("--phase=outer"), WORDS(program)).process;

    assert_count("outer", phase_sum(process, "outer", "count"), ROUNDS);
    assert_count("abandoned", number_at(process, "lost.abandoned"), ROUNDS);
}

Test(leaving, go_stacks_that_grow_count_each_call_once)
{
    const char *program = build_go_fixture("/usr/bin/go", WORDS("tests/fixtures/go_growing.go"));
    json_t *process =
        trace_workload(BY_ATTACH, WORDS("--phase=main.outer"), WORDS("env", "GOGC=off", program))
            .process;

    assert_count("outer", phase_sum(process, "main.outer", "count"), 50);
    assert_nothing_lost(process);
}
