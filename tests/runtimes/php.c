#include "support/trace.h"

SUITE(php);

#define DEBIAN "/usr/bin/php"

static struct trace trace_counts(struct way way, const char *php, const char *mode)
{
    struct trace trace =
        trace_workload(way, NULL, WORDS(php, "-n", "tests/fixtures/php_cycles.php", mode));

    cr_assert_str_eq(string_at(trace.process, "runtime"), "php");
    assert_count("runs", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "runs"));
    return trace;
}

static void check_counts(struct way way, const char *php, const char *mode)
{
    struct trace trace = trace_counts(way, php, mode);

    assert_count("objects",
                 number_at(named_row(trace.process, "counters", "objects_collected"), "count"),
                 number_at(trace.oracle, "collected"));
    assert_nothing_lost(trace.process);
}

TEST_EVERY_WAY(php, runs_and_objects_equal_gc_status, check_counts, DEBIAN, "automatic")

static void check_pauses(const char *php, const char *mode)
{
    struct trace trace = trace_counts(BY_ATTACH, php, mode);

    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "forced"));
    assert_near("pauses", pauses_clocked_ns(trace.process), number_at(trace.oracle, "forced_ns"),
                0.10, 0);
}

Test(php, pauses_agree_with_hrtime_and_omit_calls_without_roots)
{
    check_pauses(DEBIAN, "forced");
}

Test(php, attaching_inside_a_collection_gives_no_half_span)
{
    check_pauses(DEBIAN, "inside");
}

static void check_release(struct way way, const char *php)
{
    check_counts(way, php, "automatic");
    check_pauses(php, "forced");
}

TEST_ONE_WAY(php, release_81_agrees_with_gc_status, check_release, false, NULL,
             cached("php81/bin/php"))
TEST_ONE_WAY(php, release_74_agrees_with_gc_status, check_release, true, NULL,
             cached("php74/bin/php"))
