#include "runtimes/collectors.h"

SUITE(r);

static struct trace trace_and_count(int release)
{
    /* As R's own script starts it, with the links that the packages' scripts would have made. */
    const char *libraries = "LD_LIBRARY_PATH=/usr/lib/R/lib:/usr/lib/x86_64-linux-gnu/blas";
    struct trace trace = trace_collector(
        "r",
        in_debian(release, WORDS(libraries, "R_HOME=/usr/lib/R", "R_DEFAULT_PACKAGES=NULL",
                                 "/usr/lib/R/bin/exec/R", "--vanilla", "-s", "-f", "churn.R")));
    uint64_t total = 0;

    for (int level = 0; level <= 2; level++) {
        uint64_t logged = occurrences(trace.err, format("(level %d)", level));

        cr_assert(logged > 0);
        assert_count("of a level", collections_of_kind(trace.process, format("level%d", level)),
                     logged);
        total += logged;
    }
    json_object_set_new(trace.oracle, "collections", json_integer((json_int_t)total));
    assert_counts_as(trace, "collect");
    return trace;
}

static void check(int release)
{
    assert_times_as(trace_and_count(release), "collect");
}

Test(r, counts_equal_gcinfo)
{
    trace_and_count(12);
}

TEST_BOTH_DEBIANS(r, agrees_with_gcinfo_and_gc_time, check)
