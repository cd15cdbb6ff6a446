#include "support/trace.h"

SUITE(boehm);

#define STOPPING WORDS("env")
/* With so little time, some markings are given up and tried again. */
#define INCREMENTAL WORDS("env", "GC_ENABLE_INCREMENTAL=1", "GC_PAUSE_TIME_TARGET=1")

static words churn(words environment)
{
    words compiler = WORDS("gcc", "-O2", "-Wl,--no-as-needed", "-lgc");

    return words_join(environment, WORDS(compile_fixture("boehm_churn.c", compiler)));
}

static void assert_spans_agree(json_t *process, json_t *oracle)
{
    cr_assert_str_eq(string_at(process, "runtime"), "boehm");
    assert_count("collections", number_at(process, "collections.total"),
                 number_at(oracle, "collections"));
    assert_count("pauses", number_at(process, "pauses.count"),
                 number_at(oracle, "stop_the_world.count"));
    assert_near("pauses", pauses_clocked_ns(process), number_at(oracle, "stop_the_world.total_ns"),
                0.10, 0);

    for (words path = WORDS("stop_the_world/mark", "finish"); *path; path++) {
        json_t *span = value_at(oracle, basename(*path));

        assert_count(*path, phase_sum(process, *path, "count"), number_at(span, "count"));
        assert_near(*path, phase_clocked_ns(process, *path), number_at(span, "total_ns"), 0.10, 0);
    }
    /* It takes microseconds, so one preemption between a probe and an event outweighs its total. */
    assert_count("time_to_stop", phase_sum(process, "stop_the_world/time_to_stop", "count"),
                 number_at(oracle, "time_to_stop.count"));
}

Test(boehm, stopping_collections_agree_with_its_events)
{
    struct trace trace = trace_workload(BY_ATTACH, NULL, churn(STOPPING));

    assert_spans_agree(trace.process, trace.oracle);
    assert_nothing_lost(trace.process);
}

Test(boehm, incremental_collections_agree_with_its_events)
{
    struct trace trace = trace_workload(BY_ATTACH, NULL, churn(INCREMENTAL));

    assert_count("incremental mode", number_at(trace.oracle, "incremental"), 1);
    assert_spans_agree(trace.process, trace.oracle);
    assert_nothing_lost(trace.process);
    if (number_at(trace.oracle, "stop_the_world.count") > number_at(trace.oracle, "collections"))
        cr_assert(has_phase(trace.process, "incremental_mark"),
                  "a marking that was given up goes on in steps");
}

Test(boehm, launch_also_sees_the_collection_at_startup)
{
    struct trace trace = trace_workload(BY_LAUNCH, NULL, churn(NULL));

    assert_count("collections", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "before") + number_at(trace.oracle, "collections"));
}

Test(boehm, attaching_while_the_world_is_stopped_gives_no_half_pause)
{
    struct child *workload = workload_start(churn(WORDS("env", "HOLD_A_COLLECTION=1")));
    struct child *tracer = tracer_attach(workload, WORDS("-f", "json", "--max-overhead", "none"));
    json_t *oracle = workload_work(workload, 1);

    assert_status(child_finish(workload), 0);
    json_t *process = only_process(tracer_recording(tracer));

    assert_count("pauses", number_at(process, "pauses.count"),
                 number_at(oracle, "stop_the_world.count"));
    assert_near("pauses", pauses_clocked_ns(process), number_at(oracle, "stop_the_world.total_ns"),
                0.10, 0);
    /* The held collection does all of its finishing under the probes. */
    assert_count("collections", number_at(process, "collections.total"),
                 number_at(oracle, "collections") + 1);
}
