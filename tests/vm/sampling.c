/* An emulated CPU misses ticks, so this checks where samples fall and not what they add up to. */
#include "support/toy.h"

SUITE(sampling);

static void check_busiest(struct way way, const char *planted)
{
    const char *program = compile_fixture("triggers.cc", WORDS("g++", "-O2", "-g", TOY_EXPORT));
    struct trace trace = trace_workload(
        way, WORDS("--sample", "--profile", "tests/fixtures/triggers.yaml"), WORDS(program));
    json_t *samples = value_at(trace.process, "samples"), *row;
    size_t i;

    cr_assert(json_array_size(samples) > 0, "there are no samples");
    json_array_foreach(samples, i, row)
        cr_assert_str_neq(string_at(row, "function"), "mutate");
    cr_assert_str_eq(string_at(json_array_get(samples, 0), "function"), planted);
    cr_assert_str_eq(string_at(json_array_get(samples, 0), "path"), "collect/mark");
    assert_nothing_lost(trace.process);
}

TEST_ONE_WAY(sampling, the_busiest_function_is_the_planted_one_and_not_the_mutator_multi,
             check_busiest, false, "multi", "trace_planted")
TEST_ONE_WAY(sampling, the_busiest_function_is_the_planted_one_and_not_the_mutator_perf,
             check_busiest, false, "perf", "trace_planted")
