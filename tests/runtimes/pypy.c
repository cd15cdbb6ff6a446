#include <stdlib.h>
#include <string.h>

#include "support/trace.h"

SUITE(pypy);

#define DEBIAN "/usr/bin/pypy3"
/* Its debug file is in bin/, where the debuglink of the library in lib/ does not lead. */
#define CONDA cached("pypy/bin/pypy3")
#define SCRIPT "-B", "tests/fixtures/pypy_churn.py"

static uint64_t occurrences(const char *log, const char *text)
{
    uint64_t count = 0;

    for (const char *at = log; (at = strstr(at, text)); at++)
        count++;
    cr_assert(count > 0, "PYPYLOG has no \"%s\"", text);
    return count;
}

static void check_counts(const char *pypy)
{
    static const struct {
        const char *phase, *kind, *logged;
    } rows[] = {
        {"/gc-minor", NULL, "{gc-minor\n"},
        {"/gc-minor/gc-minor-walkroots", NULL, "{gc-minor-walkroots\n"},
        {"/gc-hardware", NULL, "{gc-hardware\n"},
        {"/gc-collect-step", NULL, "{gc-collect-step\n"},
        {"/gc-collect-step", "scanning", "starting gc state:  SCANNING"},
        {"/gc-collect-step", "marking", "starting gc state:  MARKING"},
        {"/gc-collect-step", "sweeping", "starting gc state:  SWEEPING"},
        {"/gc-collect-step", "finalizing", "starting gc state:  FINALIZING"},
    };
    const char *file = scratch_path("pypy.log");

    setenv("PYPYLOG", format("gc:%s", file), 1);
    json_t *process = trace_workload(BY_LAUNCH, NULL, WORDS(pypy, SCRIPT, "log")).process;
    const char *log = read_text(file);

    cr_assert_str_eq(string_at(process, "runtime"), "pypy");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_count(rows[i].logged,
                     phase_sum_of_kind(process, rows[i].phase, rows[i].kind, "count"),
                     occurrences(log, rows[i].logged));
    assert_count("minor collections", number_at(process, "collections.by_kind.minor"),
                 occurrences(log, "{gc-minor\n"));
    assert_count("major collections", number_at(process, "collections.by_kind.major"),
                 occurrences(log, "{gc-collect-done\n"));
}

Test(pypy, debian_counts_equal_pypylog)
{
    check_counts(DEBIAN);
}

Test(pypy, conda_counts_equal_pypylog)
{
    check_counts(CONDA);
}

static void check_times(const char *pypy)
{
    unsetenv("PYPYLOG");
    struct trace trace = trace_workload(BY_ATTACH, NULL, WORDS(pypy, SCRIPT));

    assert_near("gc-minor", phase_clocked_ns(trace.process, "/gc-minor"),
                number_at(trace.oracle, "minor_ns"), 0.05, 0);
    assert_near("gc-collect-step", phase_clocked_ns(trace.process, "/gc-collect-step"),
                number_at(trace.oracle, "step_ns"), 0.05, 0);
}

Test(pypy, debian_times_agree_with_gc_hooks)
{
    check_times(DEBIAN);
}

Test(pypy, conda_times_agree_with_gc_hooks)
{
    check_times(CONDA);
}
