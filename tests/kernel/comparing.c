#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "support/trace.h"

SUITE(comparing);

#define BENCH(...) GCTRACE("bench", "--profile", "tests/fixtures/sleeper.yaml", __VA_ARGS__)
#define SAMPLE "tests/samples/recording-v1.json"

static const char *sleeper(const char *arguments)
{
    return format("%s %s", compile_fixture("sleeper.c", WORDS("gcc", "-O2", "-g")), arguments);
}

static json_t *row_of(json_t *diff, const char *path)
{
    size_t i;
    json_t *row;
    json_array_foreach(value_at(diff, "rows"), i, row)
        if (text_equal(string_at(row, "path"), path))
            return row;
    cr_assert_fail("no row for %s", path);
    return NULL;
}

static double real_at(json_t *row, const char *keys)
{
    cr_assert(json_is_number(value_at(row, keys)), "%s is not a number", keys);
    return json_number_value(value_at(row, keys));
}

static void assert_not_flagged(json_t *diff, const char *path)
{
    const char *verdict = string_at(row_of(diff, path), "verdict");
    cr_assert(text_equal(verdict, "same") || text_equal(verdict, "inconclusive"), "%s is %s", path,
              verdict);
}

/* A wait for a CPU adds to a span once, so spans this long stay within the 1% that is "same". */
Test(comparing, bench_finds_8_percent_planted_in_one_phase_and_diff_agrees)
{
    const char *keep = scratch_path("runs");
    struct outcome bench = run(BENCH("-f", "json", "--keep", keep, "--fail-above", "4",
                                     sleeper("200000 100000 1"), sleeper("216000 100000 1")));
    assert_status(bench, 3);
    json_t *diff = parse_json(bench.out), *mark = row_of(diff, "collect/mark");
    assert_count("runs", number_at(diff, "before.runs"), 12);
    assert_count("runs", number_at(diff, "after.runs"), 12);
    cr_assert_str_eq(string_at(mark, "verdict"), "slower");
    cr_assert_str_eq(string_at(mark, "driver"), "each");
    cr_assert_float_eq(real_at(mark, "change"), 0.08, 0.03);
    assert_not_flagged(diff, "collect/roots");
    assert_not_flagged(diff, "collect/sweep");
    assert_not_flagged(diff, "collections");

    const char *before = format("%s/before", keep), *after = format("%s/after", keep);
    json_t *again = parse_json(run_ok(GCTRACE("diff", "-f", "json", before, after)));
    cr_assert_float_eq(real_at(row_of(again, "collect/mark"), "low"), real_at(mark, "low"), 1e-9);
    assert_status(run(GCTRACE("diff", "--fail-above", "50", before, after)), 0);
    assert_status(run(GCTRACE("diff", "--fail-above", "0", after, before)), 0);
    assert_contains(run(BENCH("--keep", keep, "true", "true")).err, "a new folder");
}

Test(comparing, a_smaller_pypy_nursery_is_attributed_to_more_minor_collections)
{
    const char *pypy = "/usr/bin/pypy3 -B tests/fixtures/pypy_garbage.py";
    json_t *diff = parse_json(
        run_ok(GCTRACE("bench", "--runs", "4", "-f", "json", format("PYPY_GC_NURSERY=4MB %s", pypy),
                       format("PYPY_GC_NURSERY=1MB %s", pypy))));
    json_t *minor = row_of(diff, "gc-minor");
    cr_assert_str_eq(string_at(minor, "count.verdict"), "slower");
    cr_assert_float_eq(real_at(minor, "count.after") / real_at(minor, "count.before"), 4, 0.5);
    cr_assert_str_neq(string_at(minor, "each.verdict"), "slower");
}

Test(comparing, bench_warms_up_and_runs_both_commands_in_each_round)
{
    const char *log = scratch_path("log"), *work = sleeper("1 1 1");
    struct outcome bench =
        run(BENCH("--runs", "2", format("echo NOISE >&2; echo NOISE; printf a >>%s; %s", log, work),
                  format("printf b >>%s; %s", log, work)));
    assert_status(bench, 0);
    cr_assert_str_empty(bench.err);
    cr_assert(text_starts(bench.out, "Before"));
    const char *order = read_text(log);
    assert_count("runs", strlen(order), 6);
    for (size_t i = 0; i < 6; i += 2)
        cr_assert_neq(order[i], order[i + 1], "%s", order);
}

Test(comparing, a_failing_command_stops_bench_and_its_messages_are_shown)
{
    struct outcome bench = run(BENCH(sleeper("1 1 1"), "printf 'no %s' luck >&2; exit 7"));
    assert_status(bench, 1);
    assert_contains(bench.err, "exit 7' failed with status 7");
    assert_contains(bench.err, "no luck");
    cr_assert_str_empty(bench.out);
}

Test(comparing, ctrl_c_ends_the_command_and_compares_the_finished_runs)
{
    const char *log = scratch_path("log"), *fifo = scratch_path("fifo");
    const char *folder = scratch_path("temporary");
    run_ok(WORDS("mkfifo", fifo));
    run_ok(WORDS("mkdir", folder));
    setenv("TMPDIR", folder, 1);
    const char *command =
        format("%s; echo >>%s; [ $(wc -l <%s) -lt 5 ] || { echo >%s; sleep 600; }",
               sleeper("1 1 1"), log, log, fifo);
    struct child *bench = child_start(BENCH(command, command));
    run_ok(WORDS("cat", fifo));
    child_signal(bench, SIGINT);
    struct outcome outcome = child_wait(bench);
    assert_status(outcome, 1);
    assert_contains(outcome.err, "interrupted");
    assert_contains(outcome.out, "(1 run)");
    assert_contains(outcome.out, "wall time");
    cr_assert_eq(rmdir(folder), 0, "temporary files are left");
}

Test(comparing, diff_needs_no_privileges_and_one_run_a_side_passes_any_gate)
{
    const char *out = run_ok(UNPRIVILEGED_GCTRACE("diff", "--fail-above", "0", SAMPLE, SAMPLE));
    assert_contains(out, "inconclusive");
    assert_contains(out, "gctrace bench");
    run_ok(GCTRACE("diff", "-o", scratch_path("a.md"), SAMPLE, SAMPLE));
    assert_contains(read_text(scratch_path("a.md")), "| wall time |");
    assert_contains(run_ok(GCTRACE("diff", "-f", "html", SAMPLE, SAMPLE)), "<html");
}

Test(comparing, wrong_arguments_are_explained)
{
    assert_status(run(GCTRACE("diff", SAMPLE)), 2);
    assert_status(run(GCTRACE("bench", "true")), 2);
    assert_status(run(GCTRACE("diff", "-f", "pprof", SAMPLE, SAMPLE)), 2);
    assert_status(run(GCTRACE("diff", "--fail-above", "lots", SAMPLE, SAMPLE)), 2);
    assert_status(run(GCTRACE("diff", "--runs", "3", SAMPLE, SAMPLE)), 2);
    assert_contains(run(GCTRACE("diff", SAMPLE, "docs")).err, "docs has no recordings");
    assert_contains(run(GCTRACE("diff", SAMPLE, "absent.json")).err, "cannot read absent.json");
}
