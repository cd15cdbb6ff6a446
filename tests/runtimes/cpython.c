#include <stdlib.h>

#include "base/units.h"
#include "support/trace.h"

SUITE(cpython);

#define DEBIAN "/usr/bin/python3"
#define CONDA_313 cached("py313/bin/python3")
#define CONDA_314 cached("py314/bin/python3")
#define FREE_THREADED cached("py314t/bin/python3")

#define SCRIPT(name) "-B", ("tests/fixtures/cpython_" name ".py")

static void check_churn(struct way way, const char *python)
{
    struct trace trace = trace_workload(way, NULL, WORDS(python, SCRIPT("churn")));

    assert_agrees_with_runtime(trace, "cpython", "collect");
}

TEST_EVERY_WAY(cpython, debian_agrees_with_gc_stats, check_churn, DEBIAN)
TEST_ONE_WAY(cpython, conda_313_agrees_with_gc_stats, check_churn, false, NULL, CONDA_313)
TEST_ONE_WAY(cpython, conda_314_agrees_with_gc_stats, check_churn, true, NULL, CONDA_314)
TEST_ONE_WAY(cpython, conda_38_agrees_with_gc_stats, check_churn, false, NULL,
             cached("py38/bin/python3"))
TEST_ONE_WAY(cpython, free_threaded_agrees_with_gc_stats, check_churn, false, NULL, FREE_THREADED)

/* Most of its increments return at once. gc.callbacks sees those, and gc.get_stats() does not. */
Test(cpython, incremental_3142_counts_as_gc_stats_does)
{
    struct trace trace =
        trace_workload(BY_ATTACH, NULL, WORDS(cached("py3142/bin/python3"), SCRIPT("churn")));

    assert_count("collections", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "collections"));
    assert_count("gen1", number_at(trace.process, "collections.by_kind.gen1"),
                 number_at(trace.oracle, "by_kind.gen1"));
    cr_assert_gt(number_at(trace.process, "pauses.count"), number_at(trace.oracle, "collections"));
    assert_near("pauses", pauses_clocked_ns(trace.process), number_at(trace.oracle, "total_ns"),
                0.10, 0);
}

static void check_launcher(const char *link, words launcher)
{
    struct way way = {.launch = true, .link = link};
    struct trace trace = trace_workload(way, NULL, words_join(launcher, WORDS(SCRIPT("churn"))));

    cr_assert(number_at(trace.oracle, "before") > 0, "starting up should collect");
    assert_agrees_with_runtime(trace, "cpython", "collect");
}

#define EXECS_TWICE WORDS("sh", "-c", "exec env \"$@\"", "sh", DEBIAN)
#define DLOPENS                                                                                 \
    WORDS(compile_fixture("dlopen_python.c", WORDS("gcc", "-O2",                                \
                                                   format("-DLIBPYTHON=\"libpython%s.so.1.0\"", \
                                                          system_python_release()))))

Test(cpython, first_collection_is_seen_after_exec_multi)
{
    check_launcher("multi", EXECS_TWICE);
}

Test(cpython, first_collection_is_seen_after_exec_perf)
{
    check_launcher("perf", EXECS_TWICE);
}

Test(cpython, first_collection_is_seen_after_dlopen_multi)
{
    setenv("PYTHONHOME", "/usr", 1);
    check_launcher("multi", DLOPENS);
}

Test(cpython, first_collection_is_seen_after_dlopen_perf)
{
    setenv("PYTHONHOME", "/usr", 1);
    check_launcher("perf", DLOPENS);
}

static void assert_planted(struct trace trace, const char *phase, const char *cost)
{
    assert_near(phase, phase_sum(trace.process, phase, "total_ns"), number_at(trace.oracle, cost),
                0.02, NS_PER_MS);
}

static struct trace trace_planted(const char *python, const char *weakref_phase)
{
    struct trace trace = trace_workload(BY_ATTACH, NULL, WORDS(python, SCRIPT("planted")));

    assert_planted(trace, "collect/finalize_garbage", "finalizer");
    assert_planted(trace, weakref_phase, "weakref_callback");
    assert_planted(trace, "collect/delete_garbage", "deallocation");
    return trace;
}

static void check_planted_with_gil(const char *python)
{
    struct trace trace = trace_planted(python, "collect/handle_weakrefs");

    for (words name = WORDS("update_refs", "subtract_refs", "move_unreachable",
                            "handle_resurrected_objects");
         *name; name++)
        assert_count(*name, phase_sum(trace.process, format("collect/%s", *name), "count"), 1);
    assert_count("pauses", number_at(trace.process, "pauses.count"), 1);
    assert_near("pause", number_at(trace.process, "pauses.total_ns"),
                phase_sum(trace.process, "collect", "total_ns"), 0.01, 0);
}

Test(cpython, planted_costs_are_in_their_rows_debian)
{
    check_planted_with_gil(DEBIAN);
}

Test(cpython, planted_costs_are_in_their_rows_conda_313)
{
    check_planted_with_gil(CONDA_313);
}

Test(cpython, planted_costs_are_in_their_rows_conda_314)
{
    check_planted_with_gil(CONDA_314);
}

Test(cpython, free_threaded_planted_costs_are_in_their_rows_and_not_in_pauses)
{
    struct trace trace = trace_planted(FREE_THREADED, "collect/call_weakref_callbacks");
    uint64_t planted = number_at(trace.oracle, "finalizer") +
                       number_at(trace.oracle, "weakref_callback") +
                       number_at(trace.oracle, "deallocation");

    assert_count("pauses", number_at(trace.process, "pauses.count"), 2);
    assert_between("pauses", number_at(trace.process, "pauses.total_ns"),
                   phase_sum(trace.process, "collect/mark_heap", "total_ns"),
                   phase_sum(trace.process, "collect", "total_ns") - planted);
}

Test(cpython, thread_that_is_slow_to_stop_is_in_the_first_stop_the_world)
{
    struct trace trace =
        trace_workload(BY_ATTACH, NULL, WORDS(FREE_THREADED, SCRIPT("slow_thread")));

    assert_planted(trace, "collect/stop_the_world#1", "wait_ns");
}

static struct trace trace_heap(const char *python, const char *objects)
{
    return trace_workload(BY_ATTACH, NULL, WORDS(python, SCRIPT("heap"), objects));
}

Test(cpython, free_threaded_rows_explain_98_percent_of_a_large_collection)
{
    static const char *const phases[] = {
        "stop_the_world#1",
        "gc_mark_alive_from_roots",
        "update_refs",
        "mark_heap",
        "scan_heap",
        "find_weakref_callbacks",
        "start_the_world#1",
        "cleanup_worklist",
        "call_weakref_callbacks",
        "finalize_garbage",
        "stop_the_world#2",
        "handle_resurrected_objects",
        "clear_freelists",
        "clear_weakrefs",
        "start_the_world#2",
        "delete_garbage",
    };
    struct trace trace = trace_heap(FREE_THREADED, "1000000");
    uint64_t collections = number_at(trace.oracle, "collections");

    for (size_t i = 0; i < COUNT_OF(phases); i++)
        assert_count(phases[i], phase_sum(trace.process, format("collect/%s", phases[i]), "count"),
                     collections);
    assert_between("unexplained", phase_sum(trace.process, "collect", "self_ns"), 0,
                   phase_sum(trace.process, "collect", "total_ns") / 50);
}

static void check_hits(const char *python)
{
    uint64_t small = number_at(trace_heap(python, "1000").process, "overhead.hits");
    uint64_t large = number_at(trace_heap(python, "1000000").process, "overhead.hits");

    cr_assert(small > 0);
    assert_count("hits with 1,000,000 objects, against 1,000", large, small);
}

Test(cpython, hits_do_not_grow_with_the_heap_debian)
{
    check_hits(DEBIAN);
}

Test(cpython, hits_do_not_grow_with_the_heap_conda_313)
{
    check_hits(CONDA_313);
}

Test(cpython, hits_do_not_grow_with_the_heap_conda_314)
{
    check_hits(CONDA_314);
}

Test(cpython, hits_do_not_grow_with_the_heap_free_threaded)
{
    check_hits(FREE_THREADED);
}
