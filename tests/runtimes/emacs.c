#include "runtimes/collectors.h"

SUITE(emacs);

#define PARTS WORDS("garbage_collect/mark", "garbage_collect/sweep")

static struct trace trace_and_count(int release)
{
    struct trace trace = trace_collector(
        "emacs", in_debian(release, WORDS("emacs-nox", "-Q", "--batch", "-l", "churn.el")));

    cr_assert(number_at(trace.oracle, "inhibited") > 0);
    assert_counts_as(trace, "garbage_collect");
    for (words path = PARTS; *path; path++)
        assert_count(*path, phase_sum(trace.process, *path, "count"),
                     number_at(trace.oracle, "collections"));
    return trace;
}

static void check(int release)
{
    struct trace trace = trace_and_count(release);

    assert_times_as(trace, "garbage_collect");
    for (words path = PARTS; *path; path++)
        assert_explained(trace.process, "garbage_collect", 0.02, WORDS(*path));
    assert_explained(trace.process, "garbage_collect", 0.95, PARTS);
}

Test(emacs, counts_equal_gcs_done)
{
    trace_and_count(12);
}

TEST_BOTH_DEBIANS(emacs, agrees_with_gcs_done_and_gc_elapsed, check)
