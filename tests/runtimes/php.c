#include "support/trace.h"

SUITE(php);

static struct trace trace_counts(struct way way, const char *mode)
{
    struct trace trace = trace_workload(
        way, NULL, WORDS("/usr/bin/php", "-n", "tests/fixtures/php_cycles.php", mode));

    cr_assert_str_eq(string_at(trace.process, "runtime"), "php");
    assert_count("runs", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "runs"));
    return trace;
}

static void check_counts(struct way way, const char *mode)
{
    struct trace trace = trace_counts(way, mode);

    assert_count("objects",
                 number_at(named_row(trace.process, "counters", "objects_collected"), "count"),
                 number_at(trace.oracle, "collected"));
    assert_nothing_lost(trace.process);
}

TEST_EVERY_WAY(php, runs_and_objects_equal_gc_status, check_counts, "automatic")

static void check_pauses(const char *mode)
{
    struct trace trace = trace_counts(BY_ATTACH, mode);

    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "forced"));
    assert_near("pauses", pauses_clocked_ns(trace.process), number_at(trace.oracle, "forced_ns"),
                0.10, 0);
}

Test(php, pauses_agree_with_hrtime_and_omit_calls_without_roots)
{
    check_pauses("forced");
}

Test(php, attaching_inside_a_collection_gives_no_half_span)
{
    check_pauses("inside");
}
