/* The probes' own time is taken off. The oracle is the same process before it is traced. */
#include <inttypes.h>
#include <stdlib.h>

#include "support/trace.h"

SUITE(probe_time);

/* What docs/performance.md promises for the median. */
#define TOLERANCE 0.15
/* A step's cost is measured once for each trace, and can then drift by a third. */
#define TRACES 5

struct run {
    json_t *process;
    uint64_t count, untraced_ns, added_ns, reported_ns;
};

static struct run trace_once(const char *program, uint64_t own_ns)
{
    struct child *workload = workload_start(WORDS(program, format("%" PRIu64, own_ns)));
    uint64_t untraced_ns = number_at(workload_work(workload, 1), "median_ns");
    struct child *tracer =
        tracer_attach(workload, WORDS("-f", "json", "--max-overhead", "none", "--phase", "collect",
                                      "--phase", "empty", "--phase", "work"));
    json_t *oracle = workload_work(workload, 2);
    assert_status(child_finish(workload), 0);
    json_t *process = only_process(tracer_recording(tracer));

    assert_count("collect", phase_sum(process, "collect", "count"), number_at(oracle, "count"));
    cr_assert_gt(number_at(oracle, "median_ns"), untraced_ns);
    return (struct run){process, number_at(oracle, "count"), untraced_ns,
                        number_at(oracle, "median_ns") - untraced_ns,
                        phase_sum(process, "collect", "p50_ns")};
}

static int by_reported_time(const void *left, const void *right)
{
    const struct run *a = left, *b = right;

    return (a->reported_ns > b->reported_ns) - (a->reported_ns < b->reported_ns);
}

/*
 * A probe's cost differs tenfold between machines, so the span is made three times as long as what
 * the probes add here. Leaving their time in is then twice the tolerance.
 */
static void check_against_untraced(words compiler)
{
    const char *program = compile_fixture("short_phases.c", compiler);
    struct run bare = trace_once(program, 0), runs[TRACES];
    uint64_t span_ns = 3 * bare.added_ns, work_ns = bare.untraced_ns;
    uint64_t own_ns = span_ns > work_ns ? span_ns - work_ns : 0;

    for (size_t i = 0; i < TRACES; i++)
        runs[i] = trace_once(program, own_ns);
    qsort(runs, TRACES, sizeof(*runs), by_reported_time);
    struct run median = runs[TRACES / 2];
    json_t *process = median.process;

    cr_assert((double)median.added_ns > TOLERANCE * (double)median.untraced_ns,
              "the probes added only %" PRIu64 " ns, which proves nothing", median.added_ns);
    assert_near("collect", median.reported_ns, median.untraced_ns, TOLERANCE, 0);
    assert_near("work", phase_sum(process, "collect/work", "p50_ns"), work_ns, TOLERANCE, 0);

    uint64_t calls = phase_sum(process, "collect/empty", "count");
    cr_assert_leq(phase_sum(process, "collect/empty", "p50_ns"),
                  phase_sum(process, "collect/empty", "probe_ns") / calls);
    assert_between("taken off", phase_sum(process, "collect", "probe_ns"),
                   median.count * median.added_ns / 2, number_at(process, "overhead.estimated_ns"));
}

Test(probe_time, a_short_span_is_reported_as_it_runs_untraced)
{
    check_against_untraced(WORDS("gcc", "-O2"));
}

/* An exported function that does nothing has only its return to probe. */
Test(probe_time, so_is_one_with_single_stepped_probes_in_it)
{
    check_against_untraced(WORDS("gcc", "-O2", "-fcf-protection", "-rdynamic"));
}
