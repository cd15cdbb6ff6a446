#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/trace.h"

SUITE(go);

#define DEBIAN "go"
#define CONDA cached("go126/bin/go")
#define STRIP "-ldflags=-s -w"
#define PIE "-buildmode=pie"
#define CHURN "tests/fixtures/go_churn.go"
#define CGO "tests/fixtures/go_cgo.go"
#define AS_JSON WORDS("--max-overhead", "none", "-f", "json")
#define MS 1e6
/* For the probes of a cycle's pauses, some of which fire outside the runtime's clock. */
#define PROBES_NS 100000

/* The ns of each cycle. */
struct cycles {
    u64_vec first_pause, all_pauses;
};

struct logged {
    uint64_t cycles, first_pause_ns, mark_ns, second_pause_ns, assist_ns;
    struct cycles each;
};

/* Takes the number that follows the next mark. */
static double number_after(const char **text, const char *mark)
{
    const char *found = strstr(*text, mark);
    char *end;

    cr_assert(found, "no \"%s\" in \"%s\"", mark, *text);
    double number = strtod(found + strlen(mark), &end);

    *text = end;
    return number;
}

/* Sums lines such as "gc 9 @0.5s 26%: 6.1+32+0.016 ms clock, 12+19/26/0+0.033 ms cpu, ...". */
static struct logged read_log(const char *log, uint64_t before)
{
    struct logged sum = {0};

    for (words line = words_from_lines(log); *line; line++) {
        const char *rest = *line;

        if (strncmp(rest, "gc ", 3) != 0 || (uint64_t)number_after(&rest, "gc ") <= before)
            continue;
        sum.cycles++;
        uint64_t first_ns = (uint64_t)(number_after(&rest, "%: ") * MS);
        sum.mark_ns += (uint64_t)(number_after(&rest, "+") * MS);
        uint64_t second_ns = (uint64_t)(number_after(&rest, "+") * MS);

        sum.first_pause_ns += first_ns;
        sum.second_pause_ns += second_ns;
        vec_push(&test_arena, &sum.each.first_pause, first_ns);
        vec_push(&test_arena, &sum.each.all_pauses, first_ns + second_ns);
        number_after(&rest, "clock, ");
        sum.assist_ns += (uint64_t)(number_after(&rest, "+") * MS);
    }
    return sum;
}

static void assert_cycles_agree(json_t *process, json_t *oracle)
{
    uint64_t cycles = number_at(oracle, "collections"), forced = number_at(oracle, "forced");

    cr_assert_str_eq(string_at(process, "runtime"), "go");
    assert_count("collections", number_at(process, "collections.total"), cycles);
    assert_count("forced", number_at(process, "collections.by_cause.forced"), forced);
    assert_count("concurrent_mark", phase_sum(process, "concurrent_mark", "count"), cycles);
    assert_near("live heap", number_at(named_row(process, "gauges", "heap_live_bytes"), "value"),
                number_at(oracle, "live_bytes"), 0.01, 0);
}

static void assert_pauses_agree(json_t *process, json_t *oracle)
{
    uint64_t cycles = number_at(oracle, "collections");
    uint64_t first = phase_sum_of_kind(process, "stop_the_world", "sweep_termination", "count");
    uint64_t second = phase_sum_of_kind(process, "stop_the_world", "mark_termination", "count");

    assert_count("sweep terminations", first, cycles);
    /* Go stops the world again if it finds more to mark. */
    cr_assert_geq(second, cycles);
    assert_count("pauses", number_at(process, "pauses.count"), first + second);
    assert_count("time_to_stop", phase_sum(process, "stop_the_world/time_to_stop", "count"),
                 first + second);
    assert_count("other stops", phase_sum(process, "other_stop", "count"),
                 number_at(oracle, "other_stops"));
}

/* The log rounds down, to whole milliseconds at worst. */
static void assert_mark_agrees(json_t *process, struct logged logged)
{
    assert_between("concurrent_mark", phase_clocked_ns(process, "concurrent_mark"), logged.mark_ns,
                   logged.mark_ns + (uint64_t)((double)logged.cycles * MS));
}

struct run {
    json_t *process, *oracle;
    struct logged logged;
};

/* Checks what holds in every mode of the workload. */
static struct run run_and_check(words command)
{
    struct child *workload =
        workload_start(words_join(WORDS("env", "GODEBUG=gctrace=1", "GOMAXPROCS=2"), command));
    struct child *tracer = tracer_attach(workload, AS_JSON);
    json_t *oracle = workload_work(workload, 1);
    struct logged logged = read_log(child_finish(workload).err, number_at(oracle, "before"));
    json_t *process = only_process(tracer_recording(tracer));

    assert_cycles_agree(process, oracle);
    assert_pauses_agree(process, oracle);
    assert_count("logged cycles", logged.cycles, number_at(oracle, "collections"));
    assert_mark_agrees(process, logged);
    assert_nothing_lost(process);
    return (struct run){process, oracle, logged};
}

static uint64_t paused_ns(struct run run, const char *kind)
{
    return phase_sum_of_kind(run.process, "stop_the_world", kind, "total_ns") +
           phase_sum_of_kind(run.process, "stop_the_world", kind, "probe_ns");
}

/* The N of "go1.N". */
static int release(struct run run)
{
    const char *version = string_at(run.oracle, "version");

    return (int)strtol(version + strlen("go1."), NULL, 10);
}

/*
 * Go's clock starts before the first probe traps, and a thread that loses its CPU in between would
 * spoil a sum of short pauses. So each cycle is held against its own line of the log, and a few may
 * fail. The trap alone can be a fifth of such a pause.
 */
static void assert_long_enough(const char *what, u64_vec traced, u64_vec logged)
{
    size_t too_short = 0;

    assert_count(what, traced.len, logged.len);
    for (size_t i = 0; i < traced.len && i < logged.len; i++)
        too_short += traced.at[i] < logged.at[i] * 2 / 3;
    cr_assert(too_short <= logged.len / 3, "%s are too short in %zu of %zu cycles", what, too_short,
              logged.len);
}

/* An event has the probes' time taken off, so it gets back the average of its kind. */
static struct cycles traced_cycles(json_t *process)
{
    struct cycles cycles = {0};
    json_t *pause;
    size_t index;

    json_array_foreach(value_at(process, "events.pauses"), index, pause) {
        const char *kind = string_at(pause, "kind");
        uint64_t ns = number_at(pause, "duration_ns") +
                      (phase_sum_of_kind(process, "stop_the_world", kind, "probe_ns") /
                       phase_sum_of_kind(process, "stop_the_world", kind, "count"));

        if (text_equal(kind, "sweep_termination")) {
            vec_push(&test_arena, &cycles.first_pause, ns);
            vec_push(&test_arena, &cycles.all_pauses, 0);
        }
        cr_assert(cycles.all_pauses.len, "a pause comes before the first cycle");
        cycles.all_pauses.at[cycles.all_pauses.len - 1] += ns;
    }
    return cycles;
}

static void assert_short_pauses_agree(struct run run)
{
    uint64_t all_ns = number_at(run.oracle, "pause_ns"), slack_ns = run.logged.cycles * PROBES_NS;
    struct cycles traced = traced_cycles(run.process);

    assert_long_enough("sweep terminations", traced.first_pause, run.logged.each.first_pause);
    assert_long_enough("pauses", traced.all_pauses, run.logged.each.all_pauses);
    cr_assert_leq(paused_ns(run, "sweep_termination"),
                  ((all_ns - run.logged.second_pause_ns) * 11 / 10) + slack_ns,
                  "sweep terminations end late");
    /* Earlier releases stop their clock before they restart the world after mark termination. */
    if (release(run) >= 22)
        cr_assert_leq(pauses_clocked_ns(run.process), (all_ns * 11 / 10) + slack_ns,
                      "pauses end late");
}

static void check_short_pauses(const char *program)
{
    struct run run = run_and_check(WORDS(program, "churn"));
    const char *cause = release(run) >= 19 ? "heap" : "automatic";

    assert_count(cause, number_at(run.process, format("collections.by_cause.%s", cause)),
                 run.logged.cycles - number_at(run.oracle, "forced"));
    assert_short_pauses_agree(run);
    /* Go logs the work of assists, and leaves out their waits. */
    cr_assert_geq(phase_clocked_ns(run.process, "mark_assist"), run.logged.assist_ns * 9 / 10);
}

/*
 * The thread that restarts the world reads Go's clock, wakes another thread, and only then returns.
 * strace makes every wake-up take milliseconds, so a pause that ends at the return is far too long.
 */
static void check_slow_wakeups(const char *program)
{
    assert_short_pauses_agree(
        run_and_check(WORDS("strace", "--daemonize", "--follow-forks", "--output=/dev/null",
                            "--trace=futex", "--inject=futex:delay_exit=3ms", program, "idle")));
}

/* The log rounds down, so a kind takes at most what the other kind leaves of the exact total. */
static void check_long_pauses(const char *program)
{
    struct run run = run_and_check(WORDS(program, "slow"));
    uint64_t all_ns = number_at(run.oracle, "pause_ns");
    uint64_t first_ns = run.logged.first_pause_ns, second_ns = run.logged.second_pause_ns;

    assert_near("pauses", pauses_clocked_ns(run.process), all_ns, 0.10, 0);
    assert_between("sweep terminations", paused_ns(run, "sweep_termination"), first_ns * 9 / 10,
                   (all_ns - second_ns) * 11 / 10);
    assert_between("mark terminations", paused_ns(run, "mark_termination"), second_ns * 9 / 10,
                   (all_ns - first_ns) * 11 / 10);
}

static void check_build(const char *go, words arguments)
{
    const char *program = build_go_fixture(go, arguments);

    check_short_pauses(program);
    check_slow_wakeups(program);
    check_long_pauses(program);
}

#define TEST_BUILD(name, compiler, ...)            \
    Test(go, name##_agrees_with_the_runtime)       \
    {                                              \
        check_build(compiler, WORDS(__VA_ARGS__)); \
    }

TEST_BUILD(debian_plain, DEBIAN, CHURN)
TEST_BUILD(debian_stripped, DEBIAN, STRIP, CHURN)
TEST_BUILD(debian_stripped_pie, DEBIAN, STRIP, PIE, CHURN)
TEST_BUILD(debian_cgo, DEBIAN, CHURN, CGO)
TEST_BUILD(debian_stripped_pie_cgo, DEBIAN, PIE, "-ldflags=-s -w -linkmode=external", CHURN, CGO)
TEST_BUILD(conda_plain, CONDA, CHURN)
TEST_BUILD(conda_stripped, CONDA, STRIP, CHURN)
TEST_BUILD(conda_stripped_pie, CONDA, STRIP, PIE, CHURN)
TEST_BUILD(release_118, cached("go118/bin/go"), STRIP, CHURN)
TEST_BUILD(release_120, cached("go120/bin/go"), CHURN)
TEST_BUILD(release_121, cached("go121/bin/go"), STRIP, CHURN)

Test(go, launching_counts_cycles_from_the_first)
{
    struct trace trace =
        trace_workload(BY_LAUNCH, NULL, WORDS(build_go_fixture(CONDA, WORDS(CHURN))));

    assert_count("collections", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "before") + number_at(trace.oracle, "collections"));
    assert_nothing_lost(trace.process);
}

Test(go, attaching_in_a_cycle_gives_only_whole_marks)
{
    const char *program = build_go_fixture(CONDA, WORDS(CHURN));
    struct child *workload = workload_start(WORDS("env", "GODEBUG=gctrace=1", program, "midway"));
    struct child *tracer = tracer_attach(workload, AS_JSON);
    json_t *oracle = workload_work(workload, 1);
    const char *log = child_finish(workload).err;
    json_t *process = only_process(tracer_recording(tracer));

    /* The spans are those of the last cycles, and each is whole. */
    uint64_t all = number_at(oracle, "before") + number_at(oracle, "collections");
    uint64_t seen = phase_sum(process, "concurrent_mark", "count");

    cr_assert_leq(seen, number_at(oracle, "collections"));
    assert_mark_agrees(process, read_log(log, all - seen));
}

/* Go's clock is then not the kernel's, and the profile takes the end of a pause from Go's. */
static void check_time_namespace(const char *offset)
{
    words namespace = WORDS("unshare", "--time", format("--monotonic=%s", offset));
    struct run run =
        run_and_check(words_join(namespace, WORDS(build_go_fixture(CONDA, WORDS(CHURN)), "slow")));

    assert_near("pauses", pauses_clocked_ns(run.process), number_at(run.oracle, "pause_ns"), 0.10,
                0);
}

Test(go, pauses_agree_in_a_time_namespace_that_is_ahead)
{
    check_time_namespace("86400");
}

Test(go, pauses_agree_in_a_time_namespace_that_is_behind)
{
    check_time_namespace("-5");
}
