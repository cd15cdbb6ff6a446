#include "runtimes/collectors.h"

SUITE(erlang);

static struct trace trace_and_count(int release)
{
    run_ok(in_debian(release, WORDS("erlc", "churn.erl")));
    struct trace trace = trace_collector(
        "erlang",
        in_debian(release, WORDS("erl", "-noinput", "+sbwt", "none", "-s", "churn", "main")));

    assert_counts_as(trace, "garbage_collect");
    cr_assert(collections_of_kind(trace.process, "major") >= 2);
    assert_count("minor collections", collections_of_kind(trace.process, "minor"),
                 phase_sum(trace.process, "garbage_collect/do_minor", "count"));
    cr_assert_str_eq(string_at(json_array_get(value_at(trace.process, "phases"), 0), "role"),
                     "assist");
    return trace;
}

static void check(int release)
{
    assert_times_as(trace_and_count(release), "garbage_collect");
}

Test(erlang, counts_equal_its_statistics)
{
    trace_and_count(12);
}

TEST_BOTH_DEBIANS(erlang, agrees_with_its_statistics, check)

static void check_sampled(int release)
{
    run_ok(in_debian(release, WORDS("erlc", "hurried.erl")));
    struct trace trace = trace_within(
        "0.5", NULL,
        in_debian(release, WORDS("erl", "-noinput", "+sbwt", "none", "-s", "hurried", "main")));
    uint64_t collections = number_at(trace.oracle, "collections");

    assert_count("collections", number_at(trace.process, "collections.total"), collections);
    assert_count("estimated", number_at(trace.process, "estimated.collections"), 0);
    cr_assert_lt(phase_sum(trace.process, "garbage_collect", "count"), collections / 2);
}

Test(erlang, counts_equal_its_statistics_while_it_is_sampled)
{
    check_sampled(12);
}

Test(erlang, release_27_has_exact_counts_while_it_is_sampled)
{
    check_sampled(13);
}
