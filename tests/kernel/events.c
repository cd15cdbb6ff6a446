/* Event lines, the events of a recording, and the timeline. */
#include <signal.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/units.h"
#include "support/toy.h"

SUITE(events);

#define NO_BUDGET "--max-overhead", "none"

static struct child *start_bursts(const char *calls)
{
    return workload_start(WORDS(compile_fixture("bursts.c", WORDS("gcc", "-g", "-O0")), calls));
}

/* Returns what the tracer printed during one round. */
static const char *watch(struct child *workload, words options)
{
    struct child *tracer = tracer_attach(workload, words_join(WORDS(NO_BUDGET), options));

    workload_work(workload, 1);
    child_finish(workload);
    struct outcome outcome = child_wait(tracer);

    assert_status(outcome, 0);
    return outcome.out;
}

static size_t length_at(json_t *object, const char *keys)
{
    return json_array_size(value_at(object, keys));
}

Test(events, a_line_has_the_wall_clock_thread_kind_and_largest_phases)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    uint64_t last = unix_ns() - NS_PER_MS;
    words lines = words_from_lines(watch(toy, WORDS(TOY_PROFILE, "--events")));

    for (int i = 0; i < 10; i++) {
        uint64_t time;

        cr_assert(parse_time(format("%.24s", lines[i]), &time), "%s", lines[i]);
        assert_between("the time", time, last, unix_ns());
        last = time + 14 * NS_PER_MS;
        assert_contains(lines[i], format(" %d/%d ", toy->pid, toy->pid));
        assert_contains(lines[i], i % 5 == 4 ? " major " : " minor ");
        assert_contains(lines[i], " collect ");
    }
}

Test(events, json_lines_add_up_to_the_recording_that_follows_them)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    words lines = words_from_lines(watch(toy, WORDS(TOY_PROFILE, "--events", "-f", "json")));
    uint64_t total = 0;

    for (int i = 0; i < 10; i++) {
        json_t *line = parse_json(lines[i]), *phase;
        uint64_t explained = 0;
        size_t index;

        json_array_foreach(value_at(line, "phases"), index, phase)
            explained += number_at(phase, "self_ns");
        assert_count("the phases' time", explained, number_at(line, "duration_ns"));
        total += explained;
    }
    assert_count("the pauses' time", total,
                 number_at(only_process(parse_json(lines[10])), "pauses.total_ns"));
    cr_assert_null(lines[11]);
}

Test(events, a_line_names_the_cause)
{
    const char *profile = toy_profile("  - phase: collect\n    role: pause\n    collection: true\n"
                                      "    find:\n      - function: toy_collect\n"
                                      "        cause: {from: 'arg1:i32', names: [full, asked]}\n");
    const char *text =
        watch(workload_start(WORDS(TOY("-O2"))), WORDS("--profile", profile, "--events"));

    assert_contains(words_from_lines(text)[0], "(full)");
    assert_contains(words_from_lines(text)[4], "(asked)");
}

Test(events, min_pause_filters_the_lines_but_not_the_totals)
{
    words lines = words_from_lines(
        watch(start_bursts("20"), WORDS("--phase", "tick", "--min-pause", "290ms", "-f", "json")));

    cr_assert_geq(number_at(parse_json(lines[0]), "duration_ns"), 300 * NS_PER_MS);
    assert_count("ticks", phase_sum(only_process(parse_json(lines[1])), "tick", "count"), 20);
}

Test(events, the_worst_pause_outlasts_the_bound_with_its_breakdown)
{
    json_t *process = only_process(parse_json(
        watch(start_bursts("11000"), WORDS("--phase", "tick", "--phase", "linger", "-f", "json"))));
    json_t *worst = json_array_get(value_at(process, "events.worst"), 0);

    assert_count("pauses kept", length_at(process, "events.pauses"), 10000);
    assert_count("the worst", number_at(worst, "duration_ns"),
                 phase_sum(process, "tick", "max_ns"));
    cr_assert_gt(number_at(worst, "start_ns"), number_at(process, "events.complete_until_ns"));
    cr_assert_str_eq(string_at(json_array_get(value_at(worst, "phases"), 0), "path"),
                     "tick/linger");
}

Test(events, each_event_is_printed_or_counted_as_lost)
{
    struct child *bursts = start_bursts("30000");
    struct child *tracer =
        tracer_attach(bursts, WORDS(NO_BUDGET, "--phase", "tick", "--events", "-f", "json"));
    siginfo_t stopped;

    child_signal(tracer, SIGSTOP);
    cr_assert_eq(waitid(P_PID, (id_t)tracer->pid, &stopped, WSTOPPED), 0);
    workload_work(bursts, 1);
    child_signal(tracer, SIGCONT);
    child_finish(bursts);
    words lines = words_from_lines(child_wait(tracer).out);
    size_t printed = 0;

    while (text_starts(lines[printed], "{\"event\""))
        printed++;
    json_t *process = only_process(parse_json(lines[printed]));

    cr_assert_gt(number_at(process, "lost.events"), 0);
    assert_count("events", printed + number_at(process, "lost.events"), 30000);
    assert_count("ticks", phase_sum(process, "tick", "count"), 30000);
}

Test(events, a_closed_pipe_ends_the_trace_and_the_file_is_still_written)
{
    struct child *bursts = start_bursts("3000");
    const char *file = scratch_path("recording.json");
    struct child *shell = child_start(
        WORDS("bash", "-o", "pipefail", "-c",
              "\"$0\" -p \"$1\" --phase tick --max-overhead none --events -o \"$2\" | head -n 1",
              gctrace_path(), format("%d", bursts->pid), file));

    child_await_line(shell, shell->err, "Tracing", 1);
    workload_work(bursts, 1);
    assert_status(child_wait(shell), 0);
    cr_assert(child_running(bursts));
    cr_assert_gt(phase_sum(only_process(parse_json(read_text(file))), "tick", "count"), 0);
}

Test(events, lines_are_not_mixed_into_a_timeline)
{
    struct outcome outcome = run(GCTRACE("--events", "-f", "trace", "--", "true"));

    assert_status(outcome, 2);
    assert_contains(outcome.err, "-o FILE");
}

static uint64_t ns_at(json_t *slice, const char *key)
{
    return (uint64_t)(json_number_value(value_at(slice, key)) * 1000 + 0.5);
}

typedef VEC(json_t *) json_vec;

static json_vec slices_of(const char *timeline, const char *category)
{
    json_vec slices = {0};
    json_t *event;
    size_t index;

    json_array_foreach(value_at(parse_json(timeline), "traceEvents"), index, event)
        if (text_equal(json_string_value(json_object_get(event, "cat")), category))
            vec_push(&test_arena, &slices, event);
    return slices;
}

Test(events, a_live_timeline_nests_each_phase_in_its_collection)
{
    struct child *toy = workload_start(WORDS(TOY("-O2")));
    json_vec slices = slices_of(watch(toy, WORDS(TOY_PROFILE, "-f", "trace")), "phase");
    uint64_t free_from = 0, parent_end = 0;

    assert_count("slices", slices.len, 50);
    vec_each(slice, &slices) {
        uint64_t start = ns_at(*slice, "ts"), end = start + ns_at(*slice, "dur");
        bool root = text_equal(string_at(*slice, "args.path"), "collect");

        assert_count("the thread", number_at(*slice, "tid"), (uint64_t)toy->pid);
        cr_assert_geq(start, root ? parent_end : free_from);
        parent_end = root ? end : parent_end;
        cr_assert_leq(end, parent_end);
        free_from = root ? start : end;
    }
}

Test(events, the_timeline_adds_up_to_the_table)
{
    struct trace trace = trace_workload(BY_LAUNCH, WORDS(TOY_PROFILE), WORDS(TOY("-O2")));
    const char *timeline = run_ok(GCTRACE("report", "-f", "trace", trace.file));
    json_vec phases = slices_of(timeline, "phase"), pauses = slices_of(timeline, "pause");
    uint64_t paused = 0;

    for (words path = WORDS("collect", "collect/mark", "collect/old", "collect/roots"); *path;
         path++) {
        uint64_t sum = 0;

        vec_each(slice, &phases)
            sum += text_equal(string_at(*slice, "args.path"), *path) ? ns_at(*slice, "dur") : 0;
        assert_count(*path, sum, phase_sum(trace.process, *path, "total_ns"));
    }
    vec_each(slice, &pauses)
        paused += ns_at(*slice, "dur");
    assert_count("the pauses' time", paused, number_at(trace.process, "pauses.total_ns"));
    cr_assert_str_eq(run_ok(GCTRACE("report", "-f", "json", trace.file)), read_text(trace.file));
}

Test(events, a_recording_without_events_gives_no_timeline)
{
    json_t *recording = parse_json(read_text("tests/samples/recording-v1.json"));
    const char *file = scratch_path("bare.json");

    cr_assert_eq(json_object_del(only_process(recording), "events"), 0);
    cr_assert_eq(json_dump_file(recording, file, 0), 0);
    struct outcome outcome = run(GCTRACE("report", "-f", "trace", file));

    assert_status(outcome, 1);
    assert_contains(outcome.err, "has no events");
    cr_assert_str_empty(outcome.out);
}
