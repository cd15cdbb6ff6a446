/* What a trace cannot see whole, it says so of. tests/unit/partial.c follows that into reports. */
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "support/serve.h"
#include "support/toy.h"

SUITE(incomplete);

#define PYTHON(...) WORDS("/usr/bin/python3", "-BS", __VA_ARGS__)
#define JOBS "tests/fixtures/cpython_jobs.py"

static uint64_t explicit_collections(json_t *recording, bool *is_lower_bound)
{
    uint64_t sum = 0;
    json_t *process;
    size_t index;

    json_array_foreach(value_at(recording, "processes"), index, process) {
        json_t *count = json_object_get(value_at(process, "collections.by_cause"), "explicit");

        sum += (uint64_t)json_integer_value(count);
        *is_lower_bound |= json_is_true(json_object_get(process, "collections_lower_bound"));
    }
    return sum;
}

static void check_launched_jobs(struct way way, const char *jobs)
{
    const char *file = scratch_path("run.json");
    struct child *tracer = child_start(words_join(
        GCTRACE("--follow", "--link", usable_link(way), "-o", file, "--"), PYTHON(JOBS, jobs)));
    bool is_lower_bound = false;

    assert_status(child_finish(tracer), 0);
    cr_assert_str_eq(
        format("%d", (int)explicit_collections(parse_json(read_text(file)), &is_lower_bound)),
        jobs);
    cr_assert_not(is_lower_bound);
}

TEST_ONE_WAY(incomplete, a_launched_commands_forks_are_counted_from_their_start_multi,
             check_launched_jobs, true, "multi", "40")
TEST_ONE_WAY(incomplete, a_launched_commands_forks_are_counted_from_their_start_perf,
             check_launched_jobs, true, "perf", "2")

Test(incomplete, bench_finds_three_times_the_collections_in_forked_jobs)
{
    json_t *diff = parse_json(run_ok(GCTRACE("bench", "--runs", "2", "-f", "json",
                                             "/usr/bin/python3 -BS " JOBS " 5 inline",
                                             "/usr/bin/python3 -BS " JOBS " 15")));
    json_t *row = json_array_get(value_at(diff, "rows"), 2);

    cr_assert_str_eq(string_at(row, "path"), "collections");
    cr_assert(json_is_null(value_at(row, "caveat")));
    cr_assert_float_eq(json_number_value(value_at(row, "after")) -
                           json_number_value(value_at(row, "before")),
                       10, 0.01);
}

Test(incomplete, forks_that_end_unprobed_leave_a_lower_bound_and_no_verdict)
{
    struct child *python = workload_start(PYTHON(JOBS, "10"));
    struct child *tracer = tracer_attach(python, WORDS("--follow", "-f", "json"));
    bool is_lower_bound = false;

    child_signal(tracer, SIGSTOP);
    workload_work(python, 1);
    usleep(1000000);
    child_signal(tracer, SIGCONT);
    tracer_await_sleep(tracer, IN_EVENT_LOOP);
    assert_status(child_finish(python), 0);
    json_t *recording = tracer_recording(tracer);

    assert_count("collections", explicit_collections(recording, &is_lower_bound), 0);
    cr_assert(is_lower_bound);
    cr_assert_str_eq(string_at(only_process(recording), "assessment.outlook"),
                     "not_enough_evidence");
}

static json_t *interval(struct child *tracer, unsigned line)
{
    return only_process(parse_json(child_await_line(tracer, tracer->out, "{", line)));
}

/* Reads the intervals of -i, from `line` on, until one has so many open pauses. Returns its line.
 */
static unsigned await_open_pauses(struct child *tracer, unsigned line, size_t count)
{
    for (unsigned last = line + 50; line < last; line++)
        if (json_array_size(value_at(interval(tracer, line), "open_pauses")) == count)
            return line;
    cr_assert_fail("no interval had %zu open pauses", count);
    return 0;
}

static json_t *whole_trace(struct child *tracer)
{
    words lines = words_from_lines(child_wait(tracer).out);

    while (lines[1])
        lines++;
    return only_process(parse_json(*lines));
}

Test(incomplete, a_pause_that_began_before_the_trace_shows_while_it_lasts_and_after)
{
    struct child *python = workload_start(PYTHON("tests/fixtures/cpython_stuck.py"));

    workload_work(python, 1);
    struct child *tracer = tracer_attach(python, WORDS("-i", "100ms", "-f", "json"));
    json_t *process = interval(tracer, await_open_pauses(tracer, 1, 1)),
           *pause = json_array_get(value_at(process, "open_pauses"), 0);

    cr_assert(json_is_true(value_at(pause, "began_earlier")));
    assert_count("the thread", number_at(pause, "thread"), (uint64_t)python->pid);
    assert_contains(string_at(process, "assessment.summary"), "it is in a collection");
    workload_work(python, 2);
    assert_status(child_finish(python), 0);
    process = whole_trace(tracer);
    assert_count("open pauses", json_array_size(value_at(process, "open_pauses")), 0);
    assert_between("its part in the trace", number_at(process, "earlier_pauses.total_ns"),
                   number_at(pause, "elapsed_ns"), number_at(process, "duration_ns"));
}

Test(incomplete, a_finalizer_that_spins_is_found_too)
{
    const char *script = "import gc\nclass S:\n def __del__(s):\n  print('ready')\n"
                         "  while True: pass\ns = S(); s.s = s; del s; gc.collect()";
    struct child *python = workload_start(PYTHON("-uc", script));

    await_open_pauses(tracer_attach(python, WORDS("-i", "100ms", "-f", "json")), 1, 1);
}

/* The buffer is never written, so the return addresses of the pause are still in it. */
Test(incomplete, what_an_old_pause_left_on_the_stack_is_no_pause)
{
    const char *source = scratch_write(
        "stale.c",
        "#include <unistd.h>\nint toy_version;\n"
        "void work(void) { getpid(); }\nvoid toy_collect(void) { work(); }\n"
        "void deep(void) { char gap[512]; (void)gap; toy_collect(); }\n"
        "void idle(void) { char old[4096]; write(1, \"ready\\n\", 6); read(0, old, 1); }\n"
        "int main(void) { deep(); idle(); }\n");
    const char *program =
        build_fixture("stale", WORDS("gcc", "-w", "-Wl,-z,now", TOY_EXPORT, "-o", BUILT, source));
    const char *profile = toy_profile(
        "  - {phase: collect, role: pause, collection: true, find: [{function: toy_collect}]}\n");
    json_t *process = only_process(tracer_recording(tracer_attach(
        workload_start(WORDS(program)), WORDS("--profile", profile, "-d", "1.1", "-f", "json"))));

    cr_assert_str_eq(string_at(process, "assessment.outlook"), "healthy");
}

Test(incomplete, a_pause_that_ends_where_no_probe_is_does_not_stay_open)
{
    const char *source = scratch_write(
        "unseen.c",
        "#include <unistd.h>\nint toy_version; char byte;\n"
        "void stop_world(void) { getpid(); }\nvoid start_world(void) { getppid(); }\n"
        "void toy_collect(void) { write(1, \"ready\\n\", 6); read(0, &byte, 1); }\n"
        "int main(void) { toy_collect(); write(1, \"{}\\n\", 3); read(0, &byte, 1); }\n");
    struct child *program = workload_start(
        WORDS(build_fixture("unseen", WORDS("gcc", "-w", TOY_EXPORT, "-o", BUILT, source))));
    const char *profile =
        toy_profile("  - phase: stopped\n    role: pause\n    find:\n"
                    "      - {begin: {function: stop_world}, end: {function: start_world}}\n"
                    "in_pause: [{function: toy_collect}]\n");
    struct child *tracer =
        tracer_attach(program, WORDS("--profile", profile, "-i", "100ms", "-f", "json"));

    unsigned line = await_open_pauses(tracer, 1, 1);
    workload_work(program, 1);
    await_open_pauses(tracer, line, 0);
    assert_status(child_finish(program), 0);
    assert_count("open pauses", json_array_size(value_at(whole_trace(tracer), "open_pauses")), 0);
}

Test(incomplete, an_end_without_a_beginning_is_a_pause_and_is_never_healthy)
{
    const char *profile = toy_profile(
        "  - phase: stopped\n    role: pause\n    find:\n"
        "      - {begin: {function: stop_world}, end: {function: start_world}, key: process}\n");
    struct child *stuck = workload_start(
        WORDS(compile_fixture("stuck.c", WORDS("gcc", "-O0", "-pthread", TOY_EXPORT))));

    workload_work(stuck, 1);
    struct child *tracer =
        tracer_attach(stuck, WORDS("--profile", profile, "-d", "1.1", "-f", "json"));

    workload_work(stuck, 2);
    json_t *process = only_process(tracer_recording(tracer));

    assert_count("earlier pauses", number_at(process, "earlier_pauses.count"), 1);
    cr_assert_str_eq(string_at(process, "assessment.outlook"), "not_enough_evidence");
}

Test(incomplete, time_in_a_role_is_shared_among_the_threads_that_had_it)
{
    const char *profile = toy_profile("  - {phase: assist, role: assist}\n");
    struct trace trace = trace_workload(
        BY_ATTACH, WORDS("--profile", profile),
        WORDS(compile_fixture("assists.c", WORDS("gcc", "-O0", "-pthread", TOY_EXPORT))));
    json_t *role = json_array_get(value_at(trace.process, "roles"), 0);
    double total_ns = (double)phase_sum(trace.process, "assist", "total_ns"),
           longest_ns = (double)phase_sum(trace.process, "assist", "max_ns");

    assert_count("assists", phase_sum(trace.process, "assist", "count"),
                 number_at(trace.oracle, "threads"));
    cr_assert_float_eq(json_number_value(value_at(role, "threads")), total_ns / longest_ns, 1e-6);
    assert_contains(run_ok(GCTRACE("report", trace.file)), "CPUs, and ");
}

Test(incomplete, go_with_its_assists_sampled_keeps_its_cycles_and_gets_no_all_clear)
{
    const char *file = scratch_path("run.json");
    struct child *go = workload_start(
        WORDS(build_go_fixture(cached("go126/bin/go"), WORDS("tests/fixtures/go_crowded.go"))));
    struct child *tracer = tracer_attach(go, WORDS("--max-overhead", "0.5", "-o", file));

    workload_work(go, 1);
    assert_status(child_wait(tracer), 0);
    json_t *process = only_process(parse_json(read_text(file)));

    cr_assert_lt(2 * phase_sum(process, "mark_assist", "count"),
                 phase_sum(process, "mark_assist", "estimated_count"));
    assert_near("cycles", phase_sum(process, "concurrent_mark", "count"),
                number_at(process, "collections.total"), 0.05, 0);
    cr_assert_str_neq(string_at(process, "assessment.outlook"), "healthy");
    const char *report = run_ok(GCTRACE("report", file));

    cr_assert(strstr(report, "assist about ") || strstr(report, "assist at least "), "%s", report);
}

Test(incomplete, a_file_of_json_lines_keeps_the_intervals_for_diff_and_the_whole_for_report)
{
    const char *file = scratch_write("run.jsonl", "what was there before\n");
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    struct child *tracer = tracer_attach(toy, WORDS(TOY_PROFILE, "-i", "10ms", "-o", file));
    size_t lines = 0;

    for (uint64_t deadline = deadline_from_now(); lines <= 20; wait_a_moment(deadline, "intervals"))
        for (lines = 0; words_from_lines(read_text(file))[lines];)
            lines++;
    workload_work(toy, 1);
    assert_status(child_finish(toy), 0);
    assert_status(child_wait(tracer), 0);
    cr_assert(text_starts(read_text(file), "{"));
    assert_count(
        "batches",
        number_at(parse_json(run_ok(GCTRACE("diff", "-f", "json", file, file))), "before.batches"),
        5);
    json_t *whole = parse_json(run_ok(GCTRACE("report", "-f", "json", file)));

    cr_assert(json_is_false(value_at(whole, "interval")));
    assert_count("collections", number_at(only_process(whole), "collections.total"), 10);
}
