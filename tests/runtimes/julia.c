#include "runtimes/collectors.h"

SUITE(julia);

/* A library of Julia 1.10 asks for one, which glibc 2.41 refuses by default. */
#define ALLOW_EXECUTABLE_STACK "GLIBC_TUNABLES=glibc.rtld.execstack=2"

static struct trace trace_and_count(const char *julia)
{
    struct trace trace = trace_collector(
        "julia",
        WORDS("env", ALLOW_EXECUTABLE_STACK, format("JULIA_DEPOT_PATH=%s", scratch_path("depot")),
              julia, "--startup-file=no", "--threads=2", "tests/fixtures/collectors/churn.jl"));
    uint64_t collections = number_at(trace.oracle, "collections");

    assert_count("collections", number_at(trace.process, "collections.total"), collections);
    assert_count("pauses", number_at(trace.process, "pauses.count"), collections);
    assert_count("stops", phase_sum(trace.process, "/time_to_stop", "count"), collections);
    assert_count("full collections", collections_of_kind(trace.process, "full"),
                 number_at(trace.oracle, "full"));
    return trace;
}

static void check(struct way way, const char *julia)
{
    (void)way;
    struct trace trace = trace_and_count(julia);
    const char *const clocks[][2] = {
        {"/collect", "total_ns"}, {"/mark", "mark_ns"}, {"/sweep", "sweep_ns"}};

    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        assert_near(clocks[i][0], phase_clocked_ns(trace.process, clocks[i][0]),
                    number_at(trace.oracle, clocks[i][1]), 0.10, 0);
    assert_near("the heap", number_at(trace.process, "heap.live_bytes"),
                number_at(trace.oracle, "live"), 0.02, 0);
}

Test(julia, counts_equal_gc_num)
{
    trace_and_count(cached("julia110/bin/julia"));
}

TEST_ONE_WAY(julia, release_110_agrees_with_gc_num, check, false, NULL,
             cached("julia110/bin/julia"))
TEST_ONE_WAY(julia, release_112_agrees_with_gc_num, check, false, NULL,
             cached("julia112/bin/julia"))
