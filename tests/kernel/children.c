/* The work is in processes that gctrace was not asked to trace, or had no room for. */
#include <signal.h>

#include "support/serve.h"
#include "support/toy.h"

SUITE(children);

#define PYTHON "/usr/bin/python3"
#define WORKERS "tests/fixtures/cpython_workers.py"

static void assert_warns_in_every_format(const char *file, const char *warning)
{
    for (words name = WORDS("table", "html", "json"); *name; name++)
        assert_contains(run_ok(GCTRACE("report", "-f", *name, file)), warning);
}

Test(children, a_gunicorn_master_points_to_its_workers)
{
    const char *file = scratch_path("run.json");
    struct child *gunicorn =
        child_start(WORDS("/usr/bin/gunicorn", "--bind", "127.0.0.1:0", "--workers", "4", "--chdir",
                          "tests/fixtures", "--log-file", "-", "prefork_app:app"));

    /* Three lines are the master's, and one is each worker's. */
    child_await_line(gunicorn, gunicorn->err, "[", 3 + 4);
    run_ok(GCTRACE("-d", "0.1", "-o", file, "-p", format("%d", gunicorn->pid)));
    assert_warns_in_every_format(file, "4 children run cpython: add --follow");
}

Test(children, a_daemon_that_forks_twice_points_to_them)
{
    const char *file = scratch_path("run.json");

    run_ok(GCTRACE("-o", file, "--", PYTHON, "-c",
                   "import os\n"
                   "done, working = os.pipe()\n"
                   "if os.fork():\n"
                   "    os.close(working)\n"
                   "    os.read(done, 1)\n"
                   "else:\n"
                   "    os.fork()\n"));
    assert_warns_in_every_format(file, "2 children run cpython: add --follow");
}

Test(children, a_launcher_of_another_runtime_names_that_one)
{
    const char *file = scratch_path("run.json");

    run_ok(GCTRACE("-o", file, "--", PYTHON, "-c",
                   "import subprocess; subprocess.run(['/usr/bin/ruby', '-e', 'sleep 2'])"));
    assert_warns_in_every_format(file, "1 child runs ruby: add --follow");
}

Test(children, the_error_for_no_runtime_points_to_them)
{
    const char *toy = TOY("-O2"), *hint = "1 child runs toy: add --follow";
    words shell = WORDS("sh", "-c", format("%s; true", toy));
    struct child *parent = workload_start(shell);
    struct outcome attached = run(GCTRACE(TOY_PROFILE, "-p", format("%d", parent->pid)));

    assert_status(attached, 1);
    assert_contains(attached.err, hint);

    struct child *launched = workload_start(words_join(GCTRACE(TOY_PROFILE, "--"), shell));

    workload_work(launched, 1);
    assert_contains(child_finish(launched).err, hint);
}

Test(children, those_without_a_runtime_raise_no_warning)
{
    const char *report = run_ok(GCTRACE("-f", "json", "--", PYTHON, "-c",
                                        "import subprocess; subprocess.run(['sleep', '0.3'])"));

    assert_lacks(report, "--follow");
}

Test(children, those_beyond_the_limit_are_counted_and_give_no_verdict)
{
    const char *file = scratch_path("run.json");

    run_ok(GCTRACE("--follow", "--max-targets", "4", "-o", file, "--", PYTHON, WORKERS, "7"));
    json_t *recording = parse_json(read_text(file));

    assert_count("traced", json_array_size(value_at(recording, "processes")), 4);
    assert_count("left out", number_at(recording, "untraced_processes"), 4);
    for (words name = WORDS("table", "html"); *name; name++)
        assert_contains(run_ok(GCTRACE("report", "-f", *name, file)), "--max-targets");
    cr_assert_geq(samples_sum(run_ok(GCTRACE("report", "-f", "prometheus", file)),
                              "gctrace_untraced_processes", NULL),
                  4);
}

static struct outcome bench_workers(words options, int before, int after)
{
    return run(words_join(words_join(GCTRACE("bench", "--runs", "2"), options),
                          WORDS("-f", "json", format("exec " PYTHON " " WORKERS " %d", before),
                                format("exec " PYTHON " " WORKERS " %d", after))));
}

Test(children, bench_gives_no_verdict_from_a_part_of_them)
{
    struct outcome bench = bench_workers(WORDS("--max-targets", "4", "--fail-above", "900"), 4, 8);
    json_t *row;
    size_t index;

    assert_status(bench, 1);
    assert_contains(bench.out, "--max-targets");
    json_array_foreach(value_at(parse_json(bench.out), "rows"), index, row)
        cr_assert(json_object_get(row, "change") == json_null() ||
                      strcmp(string_at(row, "path"), "wall time") == 0,
                  "%s has a change", string_at(row, "path"));
}

Test(children, bench_counts_more_than_64_of_them)
{
    struct outcome bench = bench_workers(NULL, 60, 100);
    json_t *row = NULL;
    size_t index;

    assert_status(bench, 0);
    json_array_foreach(value_at(parse_json(bench.out), "rows"), index, row)
        if (strcmp(string_at(row, "path"), "collections") == 0)
            break;
    cr_assert_float_eq(json_number_value(value_at(row, "after")) -
                           json_number_value(value_at(row, "before")),
                       (100 - 60) * 10, 0.01);
}
