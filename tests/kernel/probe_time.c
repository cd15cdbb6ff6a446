/* The probes' own time is taken off. The oracle is the same process before it is traced. */
#include "support/trace.h"

SUITE(probe_time);

/*
 * A step's cost is measured once, and can then drift by a third. So a span with steps in it may be
 * too long by the error that gctrace states, which is half of the probes' time.
 */
static void check_against_untraced(words compiler, bool has_steps)
{
    struct child *workload = workload_start(WORDS(compile_fixture("short_phases.c", compiler)));
    uint64_t untraced = number_at(workload_work(workload, 1), "median_ns");
    struct child *tracer =
        tracer_attach(workload, WORDS("-f", "json", "--max-overhead", "none", "--phase", "collect",
                                      "--phase", "empty", "--phase", "work"));
    json_t *oracle = workload_work(workload, 2);
    assert_status(child_finish(workload), 0);
    json_t *process = only_process(tracer_recording(tracer));

    uint64_t count = number_at(oracle, "count"), added = number_at(oracle, "median_ns") - untraced;
    assert_count("collect", phase_sum(process, "collect", "count"), count);
    cr_assert(added > untraced / 4, "the probes added only %lu ns, which proves nothing", added);
    uint64_t error = added < untraced ? added / 2 : untraced / 2;
    assert_between("collect", phase_sum(process, "collect", "p50_ns"), untraced - error,
                   untraced + (has_steps ? added / 2 : error));
    assert_near("work", phase_sum(process, "collect/work", "p50_ns"), untraced, 0.15, 0);

    uint64_t calls = phase_sum(process, "collect/empty", "count");
    assert_between("empty", phase_sum(process, "collect/empty", "p50_ns"), 0,
                   phase_sum(process, "collect/empty", "probe_ns") / calls);
    assert_between("taken off", phase_sum(process, "collect", "probe_ns"), count * added / 2,
                   number_at(process, "overhead.estimated_ns"));
}

Test(probe_time, a_short_span_is_reported_as_it_runs_untraced)
{
    check_against_untraced(WORDS("gcc", "-O2"), false);
}

/* An exported function that does nothing has only its return to probe. */
Test(probe_time, so_is_one_with_single_stepped_probes_in_it)
{
    check_against_untraced(WORDS("gcc", "-O2", "-fcf-protection", "-rdynamic"), true);
}
