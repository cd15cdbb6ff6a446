#include <stdlib.h>
#include <string.h>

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

/* Compiling Go's library takes long, so its cache outlives the tests. */
static const char *build(const char *go, words arguments)
{
    const char *program = scratch_path("churn");
    words command =
        WORDS("env", "GOTOOLCHAIN=local", "GOPROXY=off",
              "GOFLAGS=", format("GOCACHE=%s/go-build", cached(".")), go, "build", "-o", program);

    run_ok(words_join(command, arguments));
    return program;
}

struct logged {
    uint64_t cycles, first_pause_ns, mark_ns, second_pause_ns, assist_ns;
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
        sum.first_pause_ns += (uint64_t)(number_after(&rest, "%: ") * MS);
        sum.mark_ns += (uint64_t)(number_after(&rest, "+") * MS);
        sum.second_pause_ns += (uint64_t)(number_after(&rest, "+") * MS);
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
    assert_count("heap", number_at(process, "collections.by_cause.heap"), cycles - forced);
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
    assert_between("concurrent_mark", phase_sum(process, "concurrent_mark", "total_ns"),
                   logged.mark_ns, logged.mark_ns + (uint64_t)((double)logged.cycles * MS));
}

static void assert_times_agree(json_t *process, json_t *oracle, struct logged logged)
{
    uint64_t paused_ns = number_at(process, "pauses.total_ns");
    uint64_t expected_ns = number_at(oracle, "pause_ns");
    uint64_t slack_ns = logged.cycles * PROBES_NS;

    assert_between("sweep terminations",
                   phase_sum_of_kind(process, "stop_the_world", "sweep_termination", "total_ns"),
                   logged.first_pause_ns * 9 / 10,
                   ((expected_ns - logged.second_pause_ns) * 11 / 10) + slack_ns);
    /* This release stops its clock before it restarts the world after mark termination. */
    if (strstr(string_at(oracle, "version"), "go1.19"))
        cr_assert_geq(paused_ns, expected_ns * 9 / 10);
    else
        assert_between("pauses", paused_ns, expected_ns * 9 / 10,
                       (expected_ns * 11 / 10) + slack_ns);
    assert_mark_agrees(process, logged);
    /* Go logs the work of assists, and leaves out their waits. */
    cr_assert_geq(phase_sum(process, "mark_assist", "total_ns"), logged.assist_ns * 9 / 10);
}

static void check_churn(const char *go, words arguments)
{
    struct child *workload =
        workload_start(WORDS("env", "GODEBUG=gctrace=1", "GOMAXPROCS=2", build(go, arguments)));
    struct child *tracer = tracer_attach(workload, AS_JSON);
    json_t *oracle = workload_work(workload, 1);
    struct logged logged = read_log(child_finish(workload).err, number_at(oracle, "before"));
    json_t *process = only_process(tracer_recording(tracer));

    assert_cycles_agree(process, oracle);
    assert_pauses_agree(process, oracle);
    assert_count("logged cycles", logged.cycles, number_at(oracle, "collections"));
    assert_times_agree(process, oracle, logged);
    assert_nothing_lost(process);
}

#define TEST_BUILD(name, compiler, ...)            \
    Test(go, name##_agrees_with_the_runtime)       \
    {                                              \
        check_churn(compiler, WORDS(__VA_ARGS__)); \
    }

TEST_BUILD(debian_plain, DEBIAN, CHURN)
TEST_BUILD(debian_stripped, DEBIAN, STRIP, CHURN)
TEST_BUILD(debian_stripped_pie, DEBIAN, STRIP, PIE, CHURN)
TEST_BUILD(debian_cgo, DEBIAN, CHURN, CGO)
TEST_BUILD(debian_stripped_pie_cgo, DEBIAN, PIE, "-ldflags=-s -w -linkmode=external", CHURN, CGO)
TEST_BUILD(conda_plain, CONDA, CHURN)
TEST_BUILD(conda_stripped, CONDA, STRIP, CHURN)
TEST_BUILD(conda_stripped_pie, CONDA, STRIP, PIE, CHURN)

Test(go, launching_counts_cycles_from_the_first)
{
    struct trace trace = trace_workload(BY_LAUNCH, NULL, WORDS(build(CONDA, WORDS(CHURN))));

    assert_count("collections", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "before") + number_at(trace.oracle, "collections"));
    assert_nothing_lost(trace.process);
}

Test(go, attaching_in_a_cycle_gives_only_whole_marks)
{
    const char *program = build(CONDA, WORDS(CHURN));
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
