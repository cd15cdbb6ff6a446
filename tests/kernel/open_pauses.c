/* Pauses that have not ended when a trace, an interval, a scrape or the process does. */
#include <signal.h>
#include <unistd.h>

#include "base/units.h"
#include "support/serve.h"
#include "support/toy.h"

SUITE(open_pauses);

#define GAUGE "gctrace_open_pause_seconds"
#define STUCK_US 200000

static struct child *start_python(void)
{
    return workload_start(WORDS("/usr/bin/python3", "-B", "tests/fixtures/cpython_stuck.py"));
}

/* Returns the times between which its pause began, by the clock that all processes share. */
static json_t *get_stuck(struct child *workload)
{
    json_t *began = workload_work(workload, 1);

    usleep(STUCK_US);
    return began;
}

static json_t *only_open_pause(json_t *process)
{
    assert_count("open pauses", json_array_size(value_at(process, "open_pauses")), 1);
    return json_array_get(value_at(process, "open_pauses"), 0);
}

/* The pause's age is right for some moment from `from` until now. */
static void assert_age(uint64_t age, json_t *began, uint64_t from)
{
    assert_between("the age", age, from - number_at(began, "inside"),
                   monotonic_ns() - number_at(began, "before"));
}

static void assert_stuck_in_the_finalizer(json_t *pause, const struct child *python)
{
    assert_count("the thread", number_at(pause, "thread"), (uint64_t)python->pid);
    cr_assert_str_eq(string_at(pause, "kind"), "gen2");
    assert_contains(string_at(pause, "phase"), "finalize_garbage");
}

Test(open_pauses, a_trace_that_ends_inside_one_says_so_in_every_format)
{
    struct child *python = start_python();
    const char *file = scratch_path("run.json");
    struct child *tracer = tracer_attach(python, WORDS("-o", file));
    json_t *began = get_stuck(python);
    uint64_t interrupted = monotonic_ns();

    child_signal(tracer, SIGINT);
    assert_status(child_wait(tracer), 0);
    json_t *process = only_process(parse_json(read_text(file))), *pause = only_open_pause(process);

    assert_age(number_at(pause, "elapsed_ns"), began, interrupted);
    assert_stuck_in_the_finalizer(pause, python);
    assert_count("pauses that ended", number_at(process, "pauses.count"), 0);
    for (words name = WORDS("table", "html"); *name; name++) {
        const char *report = run_ok(GCTRACE("report", "-f", *name, file));

        assert_contains(report, "none has ended");
        assert_contains(report, format("a gen2 pause of thread %d had not ended", python->pid));
        assert_lacks(report, "none seen");
    }
    const char *metrics = run_ok(GCTRACE("report", "-f", "prometheus", file));

    assert_near(GAUGE, (uint64_t)(samples_sum(metrics, GAUGE, NULL) * NS_PER_S),
                number_at(pause, "elapsed_ns"), 0, NS_PER_US);
}

static struct child *start_stuck(words arguments)
{
    const char *program = compile_fixture("stuck.c", WORDS("gcc", "-O0", "-pthread", TOY_EXPORT));

    return workload_start(words_join(WORDS(program), arguments));
}

static struct child *trace_stuck(const struct child *stuck, const char *key)
{
    const char *profile = toy_profile(
        format("  - phase: stopped\n    role: pause\n    find:\n"
               "      - {begin: {function: stop_world}, end: {function: start_world}%s}\n",
               key));

    return tracer_attach(stuck, WORDS("--profile", profile, "-f", "json"));
}

static void check_killed(words arguments, const char *key)
{
    struct child *stuck = start_stuck(arguments), *tracer = trace_stuck(stuck, key);
    json_t *began = get_stuck(stuck);
    uint64_t killed = monotonic_ns();

    /* gctrace hears of the death late, and must not count that time. */
    child_signal(tracer, SIGSTOP);
    child_signal(stuck, SIGKILL);
    assert_status(child_wait(stuck), 128 + SIGKILL);
    uint64_t dead = monotonic_ns();

    usleep(STUCK_US);
    child_signal(tracer, SIGCONT);
    json_t *process = only_process(tracer_recording(tracer)), *pause = only_open_pause(process);

    assert_between("the age", number_at(pause, "elapsed_ns"), killed - number_at(began, "inside"),
                   dead - number_at(began, "before"));
    cr_assert_str_eq(string_at(pause, "phase"), "stopped");
    assert_nothing_lost(process);
}

Test(open_pauses, a_process_that_is_killed_inside_one_keeps_it)
{
    check_killed(NULL, "");
}

Test(open_pauses, a_process_that_is_killed_inside_a_keyed_one_keeps_it)
{
    check_killed(NULL, ", key: process");
}

static json_t *after_its_thread_has_exited(const char *key, bool ends)
{
    struct child *stuck = start_stuck(WORDS("thread")), *tracer = trace_stuck(stuck, key);

    get_stuck(stuck);
    if (ends)
        workload_work(stuck, 2);
    assert_status(child_finish(stuck), 0);
    return only_process(tracer_recording(tracer));
}

Test(open_pauses, one_whose_thread_exits_is_abandoned_unless_it_is_keyed)
{
    json_t *process = after_its_thread_has_exited("", false);

    assert_count("open pauses", json_array_size(value_at(process, "open_pauses")), 0);
    assert_count("abandoned", number_at(process, "lost.abandoned"), 1);
    only_open_pause(after_its_thread_has_exited(", key: process", false));
    process = after_its_thread_has_exited(", key: process", true);
    assert_count("open pauses", json_array_size(value_at(process, "open_pauses")), 0);
    assert_count("pauses", number_at(process, "pauses.count"), 1);
}

Test(open_pauses, an_interval_has_it_while_it_lasts_and_the_whole_trace_counts_it_once)
{
    struct child *python = start_python();
    struct child *tracer = tracer_attach(python, WORDS("-i", "100ms", "-f", "json"));
    json_t *process;
    unsigned line = 0;

    get_stuck(python);
    do
        process = only_process(parse_json(child_await_line(tracer, tracer->out, "{", ++line)));
    while (line < 1000 && !json_array_size(value_at(process, "open_pauses")));
    cr_assert_str_eq(string_at(only_open_pause(process), "kind"), "gen2");

    workload_work(python, 2);
    assert_status(child_finish(python), 0);
    words lines = words_from_lines(child_wait(tracer).out);

    while (lines[1])
        lines++;
    process = only_process(parse_json(*lines));
    assert_count("open pauses", json_array_size(value_at(process, "open_pauses")), 0);
    assert_count("pauses", number_at(process, "pauses.count"), 1);
}

static void check_gauge(words options, bool ends_by_death)
{
    struct child *python = start_python();
    struct server server = serve_start(words_join(WORDS("-p", format("%d", python->pid)), options));

    serve_await_count(server, GAUGE, NULL, 1);
    cr_assert_eq(samples_sum(serve_scrape(server), GAUGE, NULL), 0);
    json_t *began = get_stuck(python);
    uint64_t asked = monotonic_ns();

    assert_age((uint64_t)(samples_sum(serve_scrape(server), GAUGE, NULL) * NS_PER_S), began, asked);
    if (ends_by_death)
        child_signal(python, SIGKILL);
    else
        workload_work(python, 2);
    serve_await_sum(server, GAUGE, NULL, 0);
    serve_stop(server);
}

Test(open_pauses, the_gauge_of_a_group_has_its_age_until_it_ends)
{
    check_gauge(WORDS("--group-by", "runtime"), false);
}

Test(open_pauses, the_gauge_clears_when_the_process_dies)
{
    check_gauge(NULL, true);
}

Test(open_pauses, events_announce_a_long_one_once_while_it_lasts)
{
    struct child *python = start_python();
    struct child *text = tracer_attach(python, WORDS("--events"));
    struct child *tracer = tracer_attach(python, WORDS("--events", "-f", "json"));

    get_stuck(python);
    json_t *notice = parse_json(child_await_line(tracer, tracer->out, "{", 1));

    cr_assert_str_eq(string_at(notice, "event"), "open_pause");
    cr_assert_geq(number_at(notice, "elapsed_ns"), NS_PER_S);
    assert_stuck_in_the_finalizer(notice, python);
    assert_contains(child_await_line(text, text->out, "2", 1), "gen2  still open, in ");
    usleep(STUCK_US);
    workload_work(python, 2);
    json_t *ended = parse_json(child_await_line(tracer, tracer->out, "{", 2));

    cr_assert_str_eq(string_at(ended, "event"), "pause");
    cr_assert_gt(number_at(ended, "duration_ns"), number_at(notice, "elapsed_ns"));
}
