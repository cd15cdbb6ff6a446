#include "runtimes/collectors.h"

SUITE(erlang);

static void check(int release)
{
    run_ok(in_debian(release, WORDS("erlc", "churn.erl")));
    struct trace trace = trace_collector(
        "erlang",
        in_debian(release, WORDS("erl", "-noinput", "+sbwt", "none", "-s", "churn", "main")));

    assert_collects_as(trace, "garbage_collect");
    cr_assert(collections_of_kind(trace.process, "major") >= 2);
    assert_count("minor collections", collections_of_kind(trace.process, "minor"),
                 phase_sum(trace.process, "garbage_collect/do_minor", "count"));
    cr_assert_str_eq(string_at(json_array_get(value_at(trace.process, "phases"), 0), "role"),
                     "assist");
}

TEST_BOTH_DEBIANS(erlang, agrees_with_its_statistics, check)
