/* The formats as a real trace fills them, and the subcommands that trace nothing. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/toy.h"

SUITE(output);

static struct trace record_toy(void)
{
    return trace_workload(BY_ATTACH, WORDS(TOY_PROFILE), WORDS(TOY("-O2")));
}

/* What a tracer prints in this format, and the report of a second one that watched with it. */
static void trace_twice(const char *name, const char **live, const char **reported)
{
    const char *file = scratch_path("recording.json");
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *printer =
        tracer_attach(toy, WORDS(TOY_PROFILE, "--max-overhead", "none", "-f", name));
    struct child *recorder =
        tracer_attach(toy, WORDS(TOY_PROFILE, "--max-overhead", "none", "-o", file));

    workload_work(toy, 1);
    child_finish(toy);
    assert_status(child_wait(recorder), 0);
    struct outcome printed = child_wait(printer);

    assert_status(printed, 0);
    *live = printed.out;
    *reported = run_ok(GCTRACE("report", "-f", name, file));
}

static void assert_answers_at_a_glance(const char *table)
{
    for (words part = WORDS("minor", "major", "collect", "mark", "young", "unexplained", "p50",
                            "p99", "max", " ms", "%");
         *part; part++)
        assert_contains(table, *part);
    for (words line = words_from_lines(table); *line; line++)
        cr_assert(text_width(*line) <= 100, "wider than 100 columns: %s", *line);
    assert_lacks(table, "\033");
}

Test(output, table_has_kinds_and_phases_in_100_plain_columns)
{
    const char *live, *reported;

    trace_twice("table", &live, &reported);
    assert_answers_at_a_glance(live);
    assert_answers_at_a_glance(reported);
}

Test(output, terminal_gets_colour_unless_no_color_is_set)
{
    const char *report = format("'%s' report '%s'", gctrace_path(), record_toy().file);
    words in_terminal = WORDS("script", "--quiet", "--return", "--command", report, "/dev/null");

    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    assert_contains(run_ok(in_terminal), "\033[");
    setenv("NO_COLOR", "1", 1);
    assert_lacks(run_ok(in_terminal), "\033[");
}

Test(output, promtool_accepts_the_metrics)
{
    const char *promtool = cached("promtool"), *live, *reported;

    trace_twice("prometheus", &live, &reported);
    assert_contains(live, "_bucket{");
    run_ok(WORDS("sh", "-c", "\"$0\" check metrics <\"$1\"", promtool,
                 scratch_write("metrics", live)));
}

Test(output, report_has_the_counts_of_the_live_run)
{
    const char *live, *reported;

    trace_twice("prometheus", &live, &reported);
    assert_contains(live, "_count{");
    for (words line = words_from_lines(live); *line; line++)
        if (strstr(*line, "_count{") || strstr(*line, "collections_total{"))
            assert_contains(reported, format("%s\n", *line));
}

Test(output, report_as_json_is_the_live_recording)
{
    const char *file = record_toy().file;
    const char *reported = run_ok(GCTRACE("report", "-f", "json", file));

    cr_assert(json_equal(parse_json(reported), parse_json(read_text(file))));
}

Test(output, list_says_how_each_site_was_found)
{
    json_t *with_usdt = list_sites(WORDS(TOY_PROFILE, TOY("-O2", "-DWITH_USDT")));
    json_t *without = list_sites(WORDS(TOY_PROFILE, TOY("-O2")));

    cr_assert_str_eq(string_at(without, "runtime"), "toy");
    assert_contains(string_at(named_row(with_usdt, "sites", "collect"), "how"), "gc_begin");
    assert_contains(string_at(named_row(without, "sites", "collect"), "how"), "toy_collect");
    cr_assert_geq(number_at(named_row(without, "sites", "collect"), "probes"), 2);
    assert_count("missing sites", json_array_size(value_at(without, "missing")), 0);
}

Test(output, list_of_a_process_is_that_of_its_file)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    json_t *of_process = list_sites(WORDS(TOY_PROFILE, "-p", format("%d", toy->pid)));
    json_t *of_file = list_sites(WORDS(TOY_PROFILE, TOY("-O2")));

    cr_assert_str_eq(string_at(of_process, "file"), TOY("-O2"));
    cr_assert(json_equal(value_at(of_process, "sites"), value_at(of_file, "sites")));
}

Test(output, list_finds_a_command_on_the_path)
{
    assert_contains(
        run_ok(words_join(WORDS("env", "PATH=/nowhere:/usr/bin"), GCTRACE("list", "python3"))),
        "cpython in /usr/bin/python3");
}

Test(output, list_and_report_need_no_privileges)
{
    const char *file = record_toy().file;

    assert_contains(run_ok(UNPRIVILEGED_GCTRACE("list", "/usr/bin/python3")), "finalize_garbage");
    assert_contains(run_ok(UNPRIVILEGED_GCTRACE("report", file)), "young");
}

Test(output, runtime_option_overrides_detection)
{
    const char *profile =
        scratch_write("other.yaml", "name: other\n"
                                    "detect: [{symbol: not_in_the_program}]\n"
                                    "probes: [{phase: mark, find: [{function: toy_mark}]}]\n");
    struct trace trace = trace_workload(
        BY_ATTACH, WORDS("--profile", profile, "--runtime", "other"), WORDS(TOY("-O2")));

    cr_assert_str_eq(string_at(trace.process, "runtime"), "other");
    assert_toy_span(trace.process, "mark", trace.oracle, "mark");
}

Test(output, check_succeeds_only_where_tracing_can)
{
    struct outcome refused = run(UNPRIVILEGED_GCTRACE("check"));

    assert_contains(run_ok(GCTRACE("check")), "multi");
    assert_status(refused, 1);
    assert_contains(format("%s%s", refused.out, refused.err), "CAP_BPF");
}

Test(output, help_and_version_go_to_stdout)
{
    const char *help = run_ok(GCTRACE("--help"));

    for (words part = WORDS("list", "report", "check", "--phase", "--profile", "--link"); *part;
         part++)
        assert_contains(help, *part);
    cr_assert_str_eq(run_ok(GCTRACE("help")), help);
    assert_contains(run_ok(GCTRACE("--version")), "gctrace " GCTRACE_VERSION);
}
