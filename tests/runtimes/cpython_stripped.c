/* CPython without symbols or DWARF, whose steps are found by what their code does. */
#include <stdlib.h>

#include "base/units.h"
#include "support/trace.h"

SUITE(cpython_stripped);

#define SCRIPT(name) "-B", ("tests/fixtures/cpython_" name ".py")
#define AS_JSON "--max-overhead", "none", "-f", "json"

/* Leaves what it takes off where --debug-dir would find it. */
static const char *stripped_conda(const char *environment)
{
    const char *python = scratch_copy(cached(format("%s/bin/python3", environment)), "python3");

    run_ok(WORDS("mkdir", scratch_path("debug")));
    run_ok(WORDS("objcopy", "--only-keep-debug", python, scratch_path("debug/python3.debug")));
    run_ok(WORDS("strip", python));
    run_ok(WORDS("objcopy", "--add-gnu-debuglink", scratch_path("debug/python3.debug"), python));
    setenv("PYTHONHOME", cached(environment), 1);
    return python;
}

static void assert_counts_agree(words python)
{
    struct trace trace =
        trace_workload(BY_ATTACH, NULL, words_join(python, WORDS(SCRIPT("churn"))));

    assert_count("collections", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "collections"));
    assert_near("pauses", pauses_clocked_ns(trace.process), number_at(trace.oracle, "total_ns"),
                0.10, 0);
    assert_nothing_lost(trace.process);
}

static void assert_planted(struct trace trace, const char *phase, const char *field,
                           const char *cost)
{
    assert_near(cost, phase_sum(trace.process, phase, field), number_at(trace.oracle, cost), 0.02,
                NS_PER_MS);
}

static void assert_planted_costs_are_in_their_rows(words python)
{
    struct trace trace =
        trace_workload(BY_ATTACH, NULL, words_join(python, WORDS(SCRIPT("planted"))));

    assert_planted(trace, "collect/finalize_garbage", "total_ns", "finalizer");
    assert_planted(trace, "collect/delete_garbage", "total_ns", "deallocation");
    assert_planted(trace, "collect", "self_ns", "weakref_callback");
    assert_contains(string_at(named_row(trace.process, "missing", "handle_weakrefs"), "reason"),
                    "DEBUGINFOD_URLS");
}

/* Two tracers watch the same collections, and only one of them is given the debug file. */
static void assert_rows_agree_with_dwarf(const char *python)
{
    struct child *workload = workload_start(WORDS(python, SCRIPT("heap"), "1000000"));
    struct child *without = tracer_attach(workload, WORDS(AS_JSON));
    struct child *with =
        tracer_attach(workload, WORDS(AS_JSON, "--debug-dir", scratch_path("debug")));

    workload_work(workload, 1);
    assert_status(child_finish(workload), 0);
    json_t *found = only_process(tracer_recording(without));
    json_t *expected = only_process(tracer_recording(with));

    cr_assert(has_phase(expected, "/handle_weakrefs") && !has_phase(found, "/handle_weakrefs"));
    for (words name = WORDS("/update_refs", "/subtract_refs", "/move_unreachable",
                            "/finalize_garbage", "/delete_garbage");
         *name; name++)
        assert_near(*name, phase_sum(found, *name, "total_ns"),
                    phase_sum(expected, *name, "total_ns"), 0.10, 0);
}

static void check_conda(const char *environment)
{
    const char *python = stripped_conda(environment);

    assert_counts_agree(WORDS(python));
    assert_planted_costs_are_in_their_rows(WORDS(python));
    assert_rows_agree_with_dwarf(python);
}

#define TEST_CONDA(release)                                         \
    Test(cpython_stripped, conda_##release##_has_the_rows_of_dwarf) \
    {                                                               \
        check_conda("py" #release);                                 \
    }

TEST_CONDA(39)
TEST_CONDA(310)
TEST_CONDA(312)
TEST_CONDA(313)
TEST_CONDA(3142)
TEST_CONDA(314)

Test(cpython_stripped, debian_311_has_planted_costs_in_their_rows)
{
    const char *python = scratch_copy("/usr/bin/python3", "python3");

    /* With nothing to find it by, the debug file is as good as not installed. */
    run_ok(WORDS("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", python));
    setenv("PYTHONHOME", "/usr", 1);
    assert_counts_agree(WORDS(python));
    assert_planted_costs_are_in_their_rows(WORDS(python));
}

Test(cpython_stripped, debian_313_agrees_with_gc_stats)
{
    setenv("PYTHONHOME", cached("debian13-python/usr"), 1);
    assert_counts_agree(unpacked_command("debian13-python", "python3.13"));
}

Test(cpython_stripped, list_names_the_package_with_the_debug_information)
{
    words hidden = WORDS("unshare", "--mount", "sh", "-c",
                         "mount -t tmpfs none /usr/lib/debug && exec \"$@\"", "sh");
    const char *listed =
        run_ok(words_join(hidden, GCTRACE("list", "-f", "json", "/usr/bin/python3")));
    json_t *missing = named_row(parse_json(listed), "missing", "handle_weakrefs");

    assert_contains(string_at(missing, "reason"),
                    format("install python%s-dbg,", system_python_release()));
}
