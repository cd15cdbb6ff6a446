/* Current JDKs. The oracle is the JVM's own log of the same run. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "runtimes/jvm_log.h"

SUITE(hotspot);

/* Only stop_inside needs gc+start, which the JVM writes inside the span that it times. */
#define LOG_STARTS_TOO LOG_ENDS ",gc+start"

/* Every cause that was seen must be logged as often, in brackets after the prefix. */
static void assert_causes(json_t *process, words log, const char *prefix)
{
    json_t *causes = value_at(process, "collections.by_cause"), *count;
    const char *cause;

    cr_assert(json_object_get(causes, "System.gc()"));
    json_object_foreach(causes, cause, count) {
        const char *pattern = format("%s.*\\(%.*s[()]", prefix, (int)strcspn(cause, "("), cause);

        if (!text_equal(cause, "unknown"))
            assert_count(cause, (uint64_t)json_integer_value(count),
                         logged_collections(log, pattern));
    }
}

static void assert_gauge(json_t *process, const char *gauge, words log, const char *pattern,
                         uint64_t most_below)
{
    const char *megabytes = NULL;

    for (words line = log; *line; line++)
        megabytes = capture(*line, pattern) ?: megabytes;
    cr_assert(megabytes, "nothing logged matches %s", pattern);
    uint64_t got = number_at(named_row(process, "gauges", gauge), "value") >> 20;
    uint64_t expected = strtoull(megabytes, NULL, 10);

    /* The log is written at another moment. */
    cr_assert(got + most_below >= expected && got <= expected + 1,
              "%s: got %" PRIu64 " MiB, logged %s", gauge, got, megabytes);
}

/* ZGC's cycles overlap, so the last to begin need not be the last to end. */
static void assert_heap(json_t *process, words log, const char *name, uint64_t most_below)
{
    uint64_t last = 0;

    for (words line = log; *line; line++) {
        const char *number = capture(*line, format("GC\\(([0-9]+)\\) .*%s.*->", name));

        if (number && strtoull(number, NULL, 10) > last)
            last = strtoull(number, NULL, 10);
    }
    assert_gauge(process, "heap_before_bytes", log,
                 format("GC\\(%" PRIu64 "\\) .*%s.* ([0-9]+)M[(0-9%%)]*->", last, name),
                 most_below);
    assert_gauge(process, "heap_after_bytes", log, format("%s.*->([0-9]+)M", name), 1);
}

/*
 * Traces the workload, and checks what all collectors have in common. Most safepoints are reached
 * in less than the probes' slack, so the workload delays some.
 */
static json_t *trace_churn(struct way way, const char *jdk, const char *collector, words arguments)
{
    words command = churn_command(jdk, collector, words_join(arguments, WORDS("slow")), LOG_ENDS);
    json_t *process = trace_workload(way, NULL, command).process;
    words log = read_log();
    struct safepoints safepoints = logged_safepoints(log);

    cr_assert_str_eq(string_at(process, "runtime"), "hotspot");
    assert_count("collections", number_at(process, "collections.total"),
                 logged_collections(log, ""));
    assert_sum("pauses", traced_pauses(process), safepoints.gc);
    assert_phase(process, "safepoint/time_to_safepoint", safepoints.reaching);
    /* The JVM may have had more of them before it was traced. */
    assert_between("other safepoints", phase_sum(process, "other_safepoint", "count"), 1,
                   safepoints.other.count);
    assert_count("missing sites", json_array_size(value_at(process, "missing")), 0);
    assert_nothing_lost(process);
    return process;
}

static json_t *check_stop_the_world(struct way way, const char *jdk, const char *collector,
                                    const char *marking)
{
    json_t *process = trace_churn(way, jdk, collector, WORDS(MEGABYTES));
    words log = read_log();

    assert_kind(process, log, "young", "Pause Young");
    assert_kind(process, log, "full", "Pause Full");
    assert_causes(process, log, "Pause");
    assert_phase(process, "safepoint/collect", logged(log, "\\) Pause [YF]"));
    assert_phase(process, format("safepoint/collect/%s", marking), logged(log, marking));
    /* Before a collection, G1's log also counts the two regions that can be filling. */
    assert_heap(process, log, "Pause Full", text_equal(collector, "G1") ? 2 : 1);
    return process;
}

static void check_serial(struct way way, const char *jdk)
{
    check_stop_the_world(way, jdk, "Serial", "Phase 1: Mark live objects");
}

static void check_parallel(struct way way, const char *jdk)
{
    check_stop_the_world(way, jdk, "Parallel", "Marking Phase");
}

static void check_g1(struct way way, const char *jdk)
{
    json_t *process = check_stop_the_world(way, jdk, "G1", "Phase 1: Mark live objects");
    words log = read_log();

    assert_kind(process, log, "concurrent", "Concurrent (Mark|Undo) Cycle");
    assert_count("evacuations", phase_sum(process, "/evacuate_initial_collection_set", "count"),
                 logged(log, "\\)   Evacuate Collection Set").count);
}

/* Full collections can abort every cycle of the churn, so System.gc() is made to run one. */
static void check_g1_marking(struct way way, const char *jdk)
{
    cr_assert(setenv("JAVA_TOOL_OPTIONS", "-XX:+ExplicitGCInvokesConcurrent", 1) == 0);
    json_t *process = trace_churn(way, jdk, "G1", WORDS(MEGABYTES, "weak"));
    words log = read_log();

    assert_phase(process, "safepoint/Pause Remark", logged(log, "Pause Remark"));
    assert_phase(process, "/Concurrent Mark From Roots", logged(log, "Concurrent Mark From Roots"));
}

/* This pause is shorter than the probes' slack. check_long_spans makes it long, to bound it below.
 */
static void assert_ends_in_time(json_t *process, words log, const char *pause)
{
    struct sum got = traced(process, format("safepoint/%s", pause)), expected = logged(log, pause);

    assert_count(pause, got.count, expected.count);
    cr_assert_leq(got.ns, expected.ns + allowed_ns(expected), "%s ends late", pause);
}

static json_t *check_z(struct way way, const char *jdk)
{
    json_t *process = trace_churn(way, jdk, "Z", WORDS(MEGABYTES, "stall"));
    words log = read_log();

    assert_causes(process, log, "[A-Za-z]+ Collection");
    assert_ends_in_time(process, log, "Pause Mark End");
    assert_phase(process, "/Concurrent Relocate", logged(log, "Concurrent Relocate"));
    assert_phase(process, "allocation_stall", logged(log, "] Allocation Stall \\("));
    assert_heap(process, log, "Collection", 1);
    return process;
}

static void check_z_of_one_generation(struct way way, const char *jdk)
{
    json_t *process = check_z(way, jdk);

    assert_kind(process, read_log(), "concurrent", "Garbage Collection");
}

static void check_z_of_two_generations(struct way way, const char *jdk)
{
    json_t *process = check_z(way, jdk);

    assert_kind(process, read_log(), "minor", "Minor Collection");
    assert_kind(process, read_log(), "major", "Major Collection");
}

static uint64_t logged_pacing(words log)
{
    struct sum sum = {0};

    for (words line = log; *line; line++) {
        const char *time = capture(*line, "] Pacing +([0-9]+) us$");

        if (time)
            add_time(&sum, time, 1e3);
    }
    return sum.ns;
}

static void check_shenandoah(struct way way, const char *jdk)
{
    json_t *process = trace_churn(way, jdk, "Shenandoah", WORDS(MEGABYTES));
    words log = read_log();

    assert_kind(process, log, "concurrent", "Concurrent reset");
    assert_kind(process, log, "degenerated", "Pause Degenerated");
    cr_assert(json_object_get(value_at(process, "collections.by_cause"), "System.gc()"));
    assert_ends_in_time(process, log, "Pause Init Update Refs");
    assert_phase(process, "/Concurrent evacuation", logged(log, "Concurrent evacuation"));
    assert_gauge(process, "heap_after_bytes", log, "->([0-9]+)M\\(", 1);
    assert_near("pacing", phase_clocked_ns(process, "allocation_pacing"), logged_pacing(log), 0.10,
                0);
    /* The JVM does not time this wait, but only an allocation that failed degenerates a cycle. */
    if (logged_collections(log, "Pause Degenerated"))
        cr_assert(has_phase(process, "allocation_stall"));
}

/* Each of the collector's safepoints has the kind and cause of the last pause that it logged. */
Test(hotspot, a_full_collection_after_a_failed_young_one_has_its_own_cause)
{
    words command = churn_command(JDK17, "G1", WORDS(MEGABYTES, "crowd"), LOG_ENDS);
    json_t *process = trace_workload(BY_ATTACH, WORDS("--events"), command).process;
    json_t *pauses = value_at(process, "events.pauses");
    size_t index = 0, doubles = 0, in_safepoint = 0;
    const char *last = NULL;

    for (words line = read_log(); *line; line++) {
        if (capture(*line, "(GC\\([0-9]+\\)) Pause ")) {
            last = *line;
            in_safepoint++;
        }
        if (!strstr(*line, "Safepoint \"") || !in_safepoint)
            continue;
        json_t *pause = json_array_get(pauses, index++);

        cr_assert(pause, "the trace has too few pauses");
        if (strstr(last, "Pause Full")) {
            cr_assert_str_eq(string_at(pause, "kind"), "full");
            assert_contains(last, format("Pause Full (%s)", string_at(pause, "cause")));
            doubles += in_safepoint > 1;
        }
        in_safepoint = 0;
    }
    cr_assert_gt(doubles, 0, "no young collection failed");
}

/* The workload delays each safepoint, and the JVM verifies its heap inside the named pause. */
static void check_long_spans(struct way way, const char *jdk, const char *collector,
                             const char *verify, const char *pause)
{
    const char *options =
        format("-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions %s", verify);

    cr_assert(setenv("JAVA_TOOL_OPTIONS", options, 1) == 0);
    json_t *process = trace_churn(way, jdk, collector, WORDS("4"));
    words log = read_log();
    struct safepoints safepoints = logged_safepoints(log);
    const struct {
        const char *what;
        struct sum got, expected;
    } rows[] = {
        {"pauses", traced_pauses(process), safepoints.gc},
        {"time_to_safepoint", traced(process, "safepoint/time_to_safepoint"), safepoints.reaching},
        {pause, traced(process, format("safepoint/%s", pause)), logged(log, pause)},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_sum(rows[i].what, rows[i].got, rows[i].expected);
        cr_assert(allowed_ns(rows[i].expected) < rows[i].expected.ns / 4,
                  "%s is too brief to bound", rows[i].what);
    }
}

#define LONG_Z "Z", "-XX:+ZVerifyObjects", "Pause Mark End"
/* A cycle that can free enough at once would skip the pauses that update references. */
#define LONG_SHENANDOAH "Shenandoah", "-XX:+ShenandoahVerify -XX:ShenandoahImmediateThreshold=100"

TEST_ONE_WAY(hotspot, zgc_17_long_pauses_agree_with_log, check_long_spans, false, NULL, JDK17,
             LONG_Z)
TEST_ONE_WAY(hotspot, zgc_25_long_pauses_agree_with_log, check_long_spans, false, NULL, JDK25,
             LONG_Z)
/* 17 does not verify in the first of them. */
TEST_ONE_WAY(hotspot, shenandoah_17_long_pauses_agree_with_log, check_long_spans, false, NULL,
             JDK17, LONG_SHENANDOAH, "Pause Final Update Refs")
TEST_ONE_WAY(hotspot, shenandoah_25_long_pauses_agree_with_log, check_long_spans, false, NULL,
             JDK25, LONG_SHENANDOAH, "Pause Init Update Refs")
TEST_ONE_WAY(hotspot, serial_17_agrees_with_log, check_serial, false, NULL, JDK17)
TEST_ONE_WAY(hotspot, serial_25_agrees_with_log, check_serial, true, NULL, JDK25)
TEST_ONE_WAY(hotspot, parallel_17_agrees_with_log, check_parallel, true, NULL, JDK17)
TEST_ONE_WAY(hotspot, parallel_25_agrees_with_log, check_parallel, false, "perf", JDK25)
TEST_ONE_WAY(hotspot, g1_17_agrees_with_log, check_g1, false, NULL, JDK17)
TEST_ONE_WAY(hotspot, g1_25_agrees_with_log, check_g1, false, NULL, JDK25)
TEST_ONE_WAY(hotspot, g1_17_marking_agrees_with_log, check_g1_marking, true, NULL, JDK17)
TEST_ONE_WAY(hotspot, g1_25_marking_agrees_with_log, check_g1_marking, true, NULL, JDK25)
TEST_ONE_WAY(hotspot, zgc_17_agrees_with_log, check_z_of_one_generation, true, NULL, JDK17)
TEST_ONE_WAY(hotspot, zgc_25_agrees_with_log, check_z_of_two_generations, true, NULL, JDK25)
TEST_ONE_WAY(hotspot, shenandoah_17_agrees_with_log, check_shenandoah, false, NULL, JDK17)
TEST_ONE_WAY(hotspot, shenandoah_25_agrees_with_log, check_shenandoah, false, NULL, JDK25)

/*
 * Stops the JVM when the last line that contains `mark` is a beginning. Returns the log's length.
 */
static size_t stop_inside(struct child *jvm, const char *mark)
{
    for (int tries = 0; tries < 5000; tries++) {
        siginfo_t stopped;
        const char *last = "";
        size_t length = 0;

        child_signal(jvm, SIGSTOP);
        cr_assert(waitid(P_PID, (id_t)jvm->pid, &stopped, WSTOPPED) == 0);
        for (words line = read_log(); *line; line++, length++)
            if (strstr(*line, mark))
                last = *line;
        if (strstr(last, "[gc,start"))
            return length;
        child_signal(jvm, SIGCONT);
        usleep(2000);
    }
    cr_assert_fail("the JVM was never caught collecting");
    return 0;
}

/* Attaches inside a collection. *rest is the log after the first line since then with `end`. */
static json_t *trace_from_inside(words command, const char *mark, const char *end, words *rest)
{
    struct child *jvm = workload_start(command);

    child_nudge(jvm);
    size_t cut = stop_inside(jvm, mark);
    struct child *tracer = tracer_attach(jvm, WORDS("-f", "json", "--max-overhead", "none"));

    child_signal(jvm, SIGCONT);
    for (int tries = 0; logged_collections(read_log() + cut, "") < 5; tries++) {
        cr_assert(tries < 3000, "the JVM has stopped collecting");
        usleep(10000);
    }
    workload_work(jvm, 1);
    assert_status(child_finish(jvm), 0);

    words line = read_log() + cut;

    while (*line && !strstr(*line, end))
        line++;
    cr_assert(*line, "the collection that was cut never ended");
    *rest = line + 1;
    return only_process(tracer_recording(tracer));
}

Test(hotspot, attaching_inside_a_pause_leaves_all_of_it_out)
{
    words rest;
    json_t *process = trace_from_inside(churn_command(JDK25, "Serial", WORDS("0"), LOG_STARTS_TOO),
                                        " Pause ", "Safepoint \"", &rest);

    assert_count("collections", number_at(process, "collections.total"),
                 logged_collections(rest, ""));
    assert_sum("pauses", traced_pauses(process), logged_safepoints(rest).gc);
    assert_phase(process, "/collect", logged(rest, "\\) Pause [YF]"));
}

Test(hotspot, attaching_inside_a_concurrent_cycle_leaves_all_of_it_out)
{
    words rest;
    const char *mark = ") Garbage Collection (";
    json_t *process =
        trace_from_inside(churn_command(JDK17, "Z", WORDS("0"), LOG_STARTS_TOO), mark, mark, &rest);

    assert_count("collections", number_at(process, "collections.total"),
                 logged_collections(rest, "Garbage Collection"));
    assert_phase(process, "/Concurrent Relocate", logged(rest, "Concurrent Relocate"));
}

Test(hotspot, g1_counts_the_cycles_that_it_undoes_apart)
{
    const char *classes = build_fixture("classes", WORDS(format("%s/bin/javac", JDK17), "-d", BUILT,
                                                         "tests/fixtures/HotspotHumongous.java"));
    words java = WORDS(format("%s/bin/java", JDK17), "-XX:+UseG1GC", "-Xmx32m", "-XX:-UsePerfData",
                       "-XX:+ExplicitGCInvokesConcurrent",
                       format("-Xlog:gc:file=%s:tags", scratch_path("gc.log")), "-cp", classes,
                       "HotspotHumongous");
    json_t *process = trace_workload(BY_ATTACH, NULL, java).process;
    words log = read_log();

    cr_assert_gt(logged_collections(log, "Concurrent Undo Cycle"), 10);
    assert_kind(process, log, "undone", "Concurrent Undo Cycle");
    assert_kind(process, log, "concurrent", "Concurrent Mark Cycle");
}
