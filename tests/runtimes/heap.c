/* The heap at each collection, against each runtime's own log. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "runtimes/jvm_log.h"

SUITE(heap);

#define MIB (UINT64_C(1) << 20)

/* The events that show the heap, as lines in the log's own units. */
static const char *traced_sizes(json_t *process, uint64_t unit, bool with_capacity)
{
    string_vec lines = {0};
    json_t *pause;
    size_t index;

    json_array_foreach(value_at(process, "events.pauses"), index, pause) {
        if (!json_object_get(pause, "heap_before_bytes"))
            continue;
        const char *line =
            format("%" PRIu64 "->%" PRIu64, number_at(pause, "heap_before_bytes") / unit,
                   number_at(pause, "heap_after_bytes") / unit);

        vec_push(&test_arena, &lines,
                 with_capacity ? format("%s(%" PRIu64 ")", line,
                                        number_at(pause, "heap_capacity_bytes") / unit)
                               : line);
    }
    cr_assert_gt(lines.len, 5);
    return text_join(&test_arena, &lines, " ");
}

/* G1 counts the two regions that can be filling in its log, and not always in its report. */
static void assert_same_sizes(const char *ours, const char *theirs)
{
    while (*ours || *theirs) {
        char *our_end, *their_end;
        long difference = strtol(ours, &our_end, 10) - strtol(theirs, &their_end, 10);

        cr_assert(*ours && *theirs && difference >= -2 && difference <= 1,
                  "%.60s, but it logs %.60s", ours, theirs);
        ours = our_end + strcspn(our_end, "0123456789");
        theirs = their_end + strcspn(their_end, "0123456789");
    }
}

static uint64_t marked(json_t *process, const char *mark)
{
    uint64_t count = 0;
    json_t *pause;
    size_t index;

    json_array_foreach(value_at(process, "events.pauses"), index, pause)
        count += json_is_true(json_object_get(pause, mark));
    return count;
}

static void check_java(struct way way, const char *jdk, const char *collector)
{
    /* With room enough, no pause holds two of the log's lines. */
    setenv("_JAVA_OPTIONS", "-Xms128m -Xmx128m -Xmn24m", 1);
    struct trace trace =
        trace_workload(way, NULL, churn_command(jdk, collector, WORDS(MEGABYTES), "gc"));
    string_vec logged_sizes = {0};

    for (words line = read_log(); *line; line++) {
        const char *before =
            capture(*line, "Pause (Young|Full)") ? capture(*line, " ([0-9]+)M->") : NULL;

        if (before)
            vec_push(&test_arena, &logged_sizes,
                     format("%s->%s(%s)", before, capture(*line, "->([0-9]+)M"),
                            capture(*line, "\\(([0-9]+)M\\)")));
    }
    if (text_equal(collector, "G1"))
        assert_same_sizes(traced_sizes(trace.process, MIB, true),
                          text_join(&test_arena, &logged_sizes, " "));
    assert_near("bytes allocated", number_at(trace.process, "heap.allocated_bytes"),
                number_at(trace.oracle, "allocated"), 0.05, 0);
    assert_count("limit", number_at(trace.process, "heap.limit_bytes"), 128 * MIB);
    assert_contains(run_ok(GCTRACE("report", "-f", "html", trace.file)), "Heap over time");
    assert_contains(run_ok(GCTRACE("report", "-f", "prometheus", trace.file)),
                    "gctrace_allocated_bytes_total{");
}

TEST_ONE_WAY(heap, g1_17_equals_its_log, check_java, false, NULL, JDK17, "G1")
TEST_ONE_WAY(heap, g1_25_equals_its_log, check_java, false, NULL, JDK25, "G1")
TEST_ONE_WAY(heap, g1_11_equals_its_log, check_java, false, NULL, cached("jdk11"), "G1")
TEST_ONE_WAY(heap, parallel_25_has_allocated_what_its_threads_have, check_java, false, NULL, JDK25,
             "Parallel")

static void check_marks(struct way way, const char *jdk)
{
    words java = churn_command(jdk, "G1", WORDS(MEGABYTES, "crowd"), "gc");
    json_t *process = trace_workload(way, NULL, java).process;
    uint64_t mixed = logged_collections(read_log(), ".*Young \\(Mixed"),
             failed = logged_collections(read_log(), ".*(To-space exhausted|Evacuation Failure)");

    cr_assert_gt(failed, 0);
    assert_count(
        "mixed",
        (uint64_t)json_integer_value(json_object_get(value_at(process, "heap"), "mixed_pauses")),
        mixed);
    assert_count("mixed events", marked(process, "mixed"), mixed);
    assert_count("failures", number_at(process, "heap.evacuation_failures"), failed);
    assert_count("failed events", marked(process, "evacuation_failed"), failed);
}

TEST_ONE_WAY(heap, g1_17_marks_mixed_and_failed_pauses, check_marks, false, NULL, JDK17)
TEST_ONE_WAY(heap, g1_25_marks_mixed_and_failed_pauses, check_marks, false, NULL, JDK25)

Test(heap, what_zgc_frees_beside_the_program_gives_no_allocation_rate)
{
    json_t *process =
        trace_workload(BY_ATTACH, NULL, churn_command(JDK17, "Z", WORDS("100"), "gc")).process;

    cr_assert(json_is_null(value_at(process, "heap.allocated_bytes")));
    cr_assert_gt(number_at(process, "heap.live_bytes"), 0);
}

static struct outcome launch(words command)
{
    struct outcome outcome =
        run(words_join(GCTRACE("-o", scratch_path("run.json"), "--"), command));

    assert_status(outcome, 0);
    return outcome;
}

static json_t *launched(void)
{
    return only_process(parse_json(read_text(scratch_path("run.json"))));
}

static void check_go(struct way way, const char *go)
{
    const char *program =
        build_go_fixture(go, WORDS("-ldflags=-s -w", "tests/fixtures/go_places.go"));
    string_vec logged_sizes = {0};

    (void)way;
    for (words line = words_from_lines(launch(WORDS("env", "GODEBUG=gctrace=1", program)).err);
         *line; line++)
        if (text_starts(*line, "gc "))
            vec_push(&test_arena, &logged_sizes, capture(*line, "[0-9]+->([0-9]+->[0-9]+) MB"));
    cr_assert_str_eq(traced_sizes(launched(), MIB, false),
                     text_join(&test_arena, &logged_sizes, " "));
}

TEST_ONE_WAY(heap, debians_go_equals_its_log, check_go, true, NULL, "go")
TEST_ONE_WAY(heap, go_126_equals_its_log, check_go, true, NULL, cached("go126/bin/go"))

static void check_node(struct way way, const char *node)
{
    const char *script =
        "const kept = []; for (let i = 0; i < 6e6; i++) kept[i % 2e5] = {i};"
        "gc(); console.log('capacity', require('v8').getHeapStatistics().total_heap_size)";
    string_vec logged_sizes = {0};

    (void)way;
    const char *log =
        launch(WORDS(node, "--expose-gc", "--trace-gc", "--trace-gc-nvp", "-e", script)).out;

    for (words line = words_from_lines(log); *line; line++) {
        const char *before = capture(*line, "(total_size_before|start_object_size)\"?[=:]")
                                 ? capture(*line, "t[a-z]*_[a-z]*_[a-z]*e\"?[=:]([0-9]+)[ "
                                                  ",]\"?(total_size_after|end_object_size)")
                                 : NULL;

        if (before)
            vec_push(&test_arena, &logged_sizes,
                     format("%s->%s", before,
                            capture(*line, "total_size_after\"?[=:]([0-9]+)")
                                ?: capture(*line, "end_object_size\"?[=:]([0-9]+)")));
    }
    assert_contains(text_join(&test_arena, &logged_sizes, " "), traced_sizes(launched(), 1, false));
    assert_near("capacity", number_at(launched(), "heap.capacity_bytes"),
                strtoull(strstr(log, "capacity ") + strlen("capacity "), NULL, 10), 0.05, 0);
}

TEST_ONE_WAY(heap, node_20_equals_its_log, check_node, true, NULL, cached("node20/bin/node"))
TEST_ONE_WAY(heap, node_24_equals_its_log, check_node, true, NULL, cached("node24/bin/node"))
