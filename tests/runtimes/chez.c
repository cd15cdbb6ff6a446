#include <string.h>

#include "runtimes/collectors.h"

SUITE(chez);

static void assert_counts(struct trace trace)
{
    assert_counts_as(trace, "collect");
    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "collections"));
    cr_assert(collections_of_kind(trace.process, "gen4") >= 1);
    cr_assert(collections_of_kind(trace.process, "gen0") >
              collections_of_kind(trace.process, "gen1"));
}

static void assert_times(struct trace trace)
{
    assert_times_as(trace, "collect");
    cr_assert(phase_sum(trace.process, "collect", "self_ns") <
              phase_sum(trace.process, "collect", "total_ns") / 10);
}

static struct trace trace_and_count(int release)
{
    struct trace trace =
        trace_collector("chez", in_debian(release, WORDS("chezscheme", "--script", "churn.ss")));

    assert_counts(trace);
    return trace;
}

static void check_chez(int release)
{
    assert_times(trace_and_count(release));
}

static void check_racket(int release)
{
    struct trace trace = trace_collector(
        "chez", in_debian(release, WORDS("racket", "-W", "debug@GC", "-n", "-t", "churn.rkt")));
    const char *log = strstr(trace.err, "working\n");
    uint64_t major = occurrences(log, ":MAJ"), all = major + occurrences(log, ":min");

    json_object_set_new(trace.oracle, "collections", json_integer((json_int_t)all));
    assert_counts(trace);
    assert_times(trace);
    assert_count("major collections", collections_of_kind(trace.process, "gen4"), major);
}

Test(chez, counts_equal_its_statistics)
{
    trace_and_count(12);
}

TEST_BOTH_DEBIANS(chez, agrees_with_its_statistics, check_chez)
TEST_BOTH_DEBIANS(chez, racket_agrees_with_its_own_figures, check_racket)
