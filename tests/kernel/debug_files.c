/* Wherever the symbols of a stripped program are kept, its static functions can be timed. */
#include <stdlib.h>

#include "support/toy.h"

SUITE(debug_files);

static const char *split(const char *built, const char *how, const char *folder)
{
    const char *toy = scratch_copy(built, "toy");

    run_ok(WORDS("tests/fixtures/split-debug", how, toy, folder));
    return toy;
}

static void assert_mark_is_timed(words options, words command)
{
    struct trace trace =
        trace_workload(BY_ATTACH, words_join(WORDS("--phase", "toy_mark"), options), command);

    assert_toy_span(trace.process, "toy_mark", trace.oracle, "mark");
}

Test(debug_files, debuglink_is_followed)
{
    assert_mark_is_timed(NULL, WORDS(split(TOY("-O2"), "debuglink", "")));
}

Test(debug_files, minidebuginfo_is_read)
{
    assert_mark_is_timed(NULL, WORDS(split(TOY("-O2"), "minidebuginfo", "")));
}

Test(debug_files, build_id_is_looked_up_in_debug_dir)
{
    const char *folder = scratch_path("debug");

    assert_mark_is_timed(WORDS("--debug-dir", folder),
                         WORDS(split(TOY("-O2"), "build-id", folder)));
}

Test(debug_files, build_id_is_looked_up_in_the_targets_root)
{
    split(TOY("-O2", "-static"), "build-id", scratch_path("usr/lib/debug"));
    assert_mark_is_timed(NULL, WORDS("/usr/sbin/chroot", scratch_path(""), "/toy"));
}

Test(debug_files, debuginfod_is_asked_where_it_is_configured)
{
    const char *server = scratch_path("server");
    const char *toy = split(TOY("-O2"), "debuginfod", server);

    setenv("DEBUGINFOD_URLS", format("file://%s", server), 1);
    setenv("DEBUGINFOD_CACHE_PATH", scratch_path("cache"), 1);
    assert_mark_is_timed(NULL, WORDS(toy));
}

Test(debug_files, inlined_function_is_named_in_a_dwz_file)
{
    const char *toy = split(TOY("-O2"), "dwz", "");
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--phase", "toy_sweep"), WORDS(toy));

    assert_count("sweeps", phase_sum(trace.process, "/toy_sweep", "count"),
                 number_at(trace.oracle, "sweep.count"));
}

Test(debug_files, wrong_build_id_is_refused)
{
    const char *folder = scratch_path("debug");
    const char *toy = split(TOY("-O2"), "wrong-build-id", folder);
    json_t *list = list_sites(WORDS(TOY_PROFILE, "--debug-dir", folder, toy));

    assert_contains(string_at(named_row(list, "missing", "mark"), "reason"), "toy_mark");
}
