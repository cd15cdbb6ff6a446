#include "runtimes/collectors.h"

SUITE(emacs);

static void check(int release)
{
    struct trace trace = trace_collector(
        "emacs", in_debian(release, WORDS("emacs-nox", "-Q", "--batch", "-l", "churn.el")));

    cr_assert(number_at(trace.oracle, "inhibited") > 0);
    assert_collects_as(trace, "garbage_collect");
    for (words path = WORDS("garbage_collect/mark", "garbage_collect/sweep"); *path; path++) {
        assert_count(*path, phase_sum(trace.process, *path, "count"),
                     number_at(trace.oracle, "collections"));
        assert_explained(trace.process, "garbage_collect", 0.02, WORDS(*path));
    }
    assert_explained(trace.process, "garbage_collect", 0.95,
                     WORDS("garbage_collect/mark", "garbage_collect/sweep"));
}

TEST_BOTH_DEBIANS(emacs, agrees_with_gcs_done_and_gc_elapsed, check)
