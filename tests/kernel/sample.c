#include <string.h>

#include "base/text.h"
#include "support/toy.h"

SUITE(sample);

#define OPTIONS WORDS("--sample", "--profile", "tests/fixtures/triggers.yaml")

static const char *program(void)
{
    return compile_fixture("triggers.cc", WORDS("g++", "-O2", "-g", TOY_EXPORT));
}

static uint64_t time_in(json_t *process, const char *function)
{
    uint64_t sum = 0;
    size_t i;
    json_t *row;

    json_array_foreach(value_at(process, "samples"), i, row)
        if (text_equal(string_at(row, "function"), function))
            sum += number_at(row, "estimated_ns");
    return sum;
}

static void assert_finds_planted(struct trace trace, const char *function)
{
    json_t *top = json_array_get(value_at(trace.process, "samples"), 0);

    cr_assert(top, "there are no samples");
    cr_assert_str_eq(string_at(top, "function"), function);
    cr_assert_str_eq(string_at(top, "path"), "collect/mark");
    assert_near(function, number_at(top, "estimated_ns"), number_at(trace.oracle, "planted_ns"),
                0.30, 0);
    assert_nothing_lost(trace.process);
}

Test(sample, finds_the_planted_cost_and_nothing_outside_collections)
{
    struct trace trace = trace_workload(BY_ATTACH, OPTIONS, WORDS(program()));

    assert_finds_planted(trace, "trace_planted");
    cr_assert(time_in(trace.process, "trace_cheap") > 0);
    assert_count("time in the mutator", time_in(trace.process, "mutate"), 0);
}

Test(sample, follows_a_thread_that_starts_later)
{
    assert_finds_planted(trace_workload(BY_LAUNCH, OPTIONS, WORDS(program(), "thread")),
                         "trace_planted");
}

Test(sample, an_unnamed_function_is_its_file_and_start)
{
    const char *copy = scratch_copy(program(), "nameless"), *start = NULL;

    for (words line = words_from_lines(run_ok(WORDS("nm", copy))); *line; line++)
        if (text_ends(*line, " trace_planted"))
            start = *line + strspn(*line, "0");
    cr_assert(start);
    run_ok(WORDS("strip", "--strip-debug", "--strip-symbol=trace_planted", copy));
    assert_finds_planted(trace_workload(BY_ATTACH, OPTIONS, WORDS(copy)),
                         format("nameless+0x%.*s", (int)strcspn(start, " "), start));
}

Test(sample, a_phase_that_has_few_samples_because_it_waits_says_so)
{
    const char *profile = toy_profile("  - {phase: assist, role: assist}\n");
    json_t *process =
        trace_workload(
            BY_ATTACH, WORDS("--sample", "--profile", profile),
            WORDS(compile_fixture("assists.c", WORDS("gcc", "-O0", "-pthread", TOY_EXPORT))))
            .process;

    assert_contains(string_at(named_row(process, "missing", "--sample"), "reason"), "waited");
}
