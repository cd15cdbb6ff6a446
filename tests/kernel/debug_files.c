/* Wherever the symbols of a stripped program are kept, its static functions can be timed. */
#include <stdlib.h>

#include "support/serve.h"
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

/* Returns the scrape that has all the collections of a new process. */
static const char *serve_another(struct server server, struct child *shell, unsigned nth,
                                 json_t **oracle)
{
    child_nudge(shell);
    child_await_line(shell, shell->out, "ready", nth + 1);
    serve_await_count(server, "gctrace_probe_hits_total", NULL, nth);
    *oracle = workload_work(shell, nth);
    return serve_await_sum(server, "gctrace_collections_total", NULL,
                           (double)(nth * number_at(*oracle, "collect.count")));
}

static void check_late_install(const char *before)
{
    const char *folder = scratch_path("debug"), *staged = scratch_path("staged");
    const char *toy = split(TOY("-O2"), "build-id", staged);
    const char *script = "echo ready; for i in 1 2; do head -c 1 >/dev/null;"
                         "head -c 1 | \"$0\"; done; cat";
    json_t *oracle;

    run_ok(WORDS("mkdir", folder));
    if (before)
        split(TOY("-O2"), before, folder);
    struct child *shell = workload_start(WORDS("sh", "-c", script, toy));
    struct server server = serve_start(WORDS(TOY_PROFILE, "--max-overhead", "none", "--debug-dir",
                                             folder, "-p", format("%d", shell->pid)));
    words mark = WORDS("phase=\"collect/mark\"");
    const char *metrics = serve_another(server, shell, 1, &oracle);

    assert_count("rows", samples_count(metrics, "gctrace_phase_duration_seconds_count", mark), 0);
    run_ok(WORDS("cp", "-rT", staged, folder));
    metrics = serve_another(server, shell, 2, &oracle);
    cr_assert_eq(samples_sum(metrics, "gctrace_phase_duration_seconds_count", mark),
                 (double)number_at(oracle, "mark.count"));
}

Test(debug_files, one_installed_while_serving_gives_new_processes_their_phases)
{
    check_late_install(NULL);
}

Test(debug_files, a_refused_one_can_be_replaced_while_serving)
{
    check_late_install("wrong-build-id");
}
