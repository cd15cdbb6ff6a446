#include <signal.h>

#include "support/trace.h"

SUITE(moarvm);

static uint64_t counter(json_t *process, const char *name)
{
    return number_at(named_row(process, "counters", name), "count");
}

static void check_churn(struct way way, const char *script)
{
    struct trace trace = trace_workload(way, NULL, WORDS("raku", script));
    uint64_t runs = number_at(trace.oracle, "collections");

    /* MoarVM starts its clock only when all threads have stopped. */
    uint64_t same_span =
        number_at(trace.oracle, "total_ns") + phase_clocked_ns(trace.process, "gc/stop_the_world");
    json_object_set_new(trace.oracle, "total_ns", json_integer((json_int_t)same_span));
    assert_agrees_with_runtime(trace, "moarvm", "gc");
    cr_assert_geq(phase_sum(trace.process, "gc/collect", "count"), runs);
    cr_assert_geq(phase_sum(trace.process, "gc/free_nursery", "count"), runs);
    cr_assert_geq(phase_sum_of_kind(trace.process, "gc/free_gen2", "full", "count"),
                  number_at(trace.oracle, "by_kind.full"));
    /* The specializer's thread is blocked nearly all the time, so its share is done for it. */
    cr_assert_gt(counter(trace.process, "stolen_work"), 0);
}

TEST_EVERY_WAY(moarvm, agrees_with_gc_events, check_churn, "tests/fixtures/moarvm_churn.raku")

Test(moarvm, osrs_and_deopts_equal_the_profilers)
{
    /* Blocking makes the specializer finish while the loops are still running. */
    struct child *raku = workload_start(
        WORDS("env", "MVM_SPESH_BLOCKING=1", "raku", "tests/fixtures/moarvm_spesh.raku"));
    struct child *tracer = tracer_attach(raku, WORDS("-f", "json", "--max-overhead", "none"));

    child_nudge(raku);
    child_await_line(raku, raku->out, "done", 1);
    child_signal(tracer, SIGINT);
    json_t *process = only_process(tracer_recording(tracer));
    json_t *profile = workload_work(raku, 1);

    cr_assert(number_at(profile, "osr") > 0 && number_at(profile, "deopt_one") > 0);
    for (words name = WORDS("osr", "deopt_one", "deopt_all"); *name; name++)
        assert_count(*name, counter(process, *name), number_at(profile, *name));
}
