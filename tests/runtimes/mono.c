#include <stdlib.h>
#include <string.h>

#include "runtimes/collectors.h"

SUITE(mono);

static struct trace trace_and_count(int release)
{
    const char *program = build_fixture(
        "churn.exe", WORDS("mcs", "-out:" BUILT, "tests/fixtures/collectors/churn.cs"));
    words command = in_debian(
        release, WORDS("MONO_LOG_LEVEL=debug", "MONO_LOG_MASK=gc", "mono-sgen", "churn.exe"));

    scratch_copy(program, "work/churn.exe");
    struct trace trace = trace_collector("mono", command);

    for (words kind = WORDS("minor", "major"); *kind; kind++)
        assert_count(*kind, collections_of_kind(trace.process, *kind),
                     number_at(trace.oracle, *kind));
    assert_count("stops", phase_sum(trace.process, "stop_the_world/time_to_stop", "count"),
                 number_at(trace.process, "pauses.count"));
    return trace;
}

static void check(int release)
{
    struct trace trace = trace_and_count(release);
    uint64_t stops = 0;
    double stopped_ms = 0;

    for (const char *at = strstr(trace.out, "ready\n"); (at = strstr(at, ", stw ")); at++, stops++)
        stopped_ms += strtod(at + strlen(", stw "), NULL);
    assert_near("pauses", pauses_clocked_ns(trace.process), (uint64_t)(stopped_ms * 1e6), 0.10, 0);
    assert_explained(
        trace.process, "stop_the_world", 0.90,
        WORDS("/collect_nursery", "/major_start_collection", "/major_finish_collection"));
    cr_assert(stops > 10);
}

Test(mono, counts_equal_its_own)
{
    trace_and_count(12);
}

TEST_BOTH_DEBIANS(mono, agrees_with_its_counts_and_its_log, check)
