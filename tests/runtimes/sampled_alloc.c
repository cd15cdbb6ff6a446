/* --alloc where it samples, against what the program counted and its runtime's own total. */
#include <math.h>
#include <signal.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtimes/jvm_log.h"
#include "runtimes/planted.h"

SUITE(sampled_alloc);

#define MOST_POINTS 3
#define TOTAL_ERROR 0.05
#define DEFAULT_BUDGET "5"
#define SECONDS "4" /* for 10,000 samples, whose shares are right within half a point */

#define SMALL_BUFFERS "2048", "1"
#define LARGE_BUFFERS "262144", "1"
#define MANY_THREADS "2048", "16"

struct planted {
    const char *source, *language;
    const char *order, *type; /* the first line's function, and what it allocates */
};

static const struct planted java = {"Planted.java", "java", "Planted.order", "Planted$Order"},
                            js = {"planted.js", "javascript", "order", "Order"},
                            go = {"planted.go", "go", "main.order", "main.Order"};

static void assert_share(const char *what, uint64_t part, uint64_t whole, double expected)
{
    double share = 100.0 * (double)part / (double)whole;

    cr_assert(fabs(share - expected) <= MOST_POINTS, "%s has %.1f%% of the bytes, not %.1f%%", what,
              share, expected);
}

static double planted_share(json_t *oracle, const char *name)
{
    return 100.0 * (double)number_at(oracle, name) / (double)number_at(oracle, "total");
}

/* The largest row is the first line's, which has been inlined into its caller. */
static void assert_stack(json_t *rows, const struct planted *planted)
{
    json_t *row = json_array_get(rows, 0), *frames = value_at(row, "frames");

    cr_assert(json_is_true(value_at(row, "estimated")));
    cr_assert_str_eq(string_at(row, "function"), planted->order);
    cr_assert_str_eq(string_at(row, "type"), planted->type);
    cr_assert_str_eq(string_at(json_array_get(frames, 1), "language"), planted->language);
    assert_count("the caller's line", number_at(json_array_get(frames, 1), "line"),
                 marked_line(planted->source, "calls order"));
}

static uint64_t assert_lines(struct trace trace, const char *source)
{
    json_t *rows = value_at(trace.process, "allocations");
    uint64_t total = rows_total(rows, "allocated_bytes");

    assert_near("all bytes", total, number_at(trace.oracle, "total"), TOTAL_ERROR, 0);
    for (words name = WORDS("order", "row", "buffer"); *name; name++) {
        uint64_t line = marked_line(source, format("planted %s", *name));

        assert_share(*name, rows_at_line(rows, source, line, "allocated_bytes"), total,
                     planted_share(trace.oracle, *name));
    }
    return total;
}

static void assert_planted(struct trace trace, const struct planted *planted)
{
    uint64_t total = assert_lines(trace, planted->source);

    assert_share(planted->type,
                 number_at(named_row(trace.process, "types", planted->type), "allocated_bytes"),
                 total, planted_share(trace.oracle, "order"));
    assert_stack(value_at(trace.process, "allocations"), planted);
}

static void check(const struct planted *planted, words command)
{
    assert_planted(trace_within(DEFAULT_BUDGET, WORDS("--alloc"), command), planted);
}

/* A small young generation has small buffers, which give enough samples sooner. */
#define JAVA_TEST(name, jdk, collector, ...)                                                   \
    Test(sampled_alloc, name)                                                                  \
    {                                                                                          \
        words options = WORDS("-XX:+Use" collector "GC", "-Xmx256m", "-Xmn16m");               \
        check(&java,                                                                           \
              words_join(java_program(jdk, options, "Planted"), WORDS(SECONDS, __VA_ARGS__))); \
    }

JAVA_TEST(java_8_g1, cached("jdk8"), "G1", SMALL_BUFFERS)
JAVA_TEST(java_11_parallel, cached("jdk11"), "Parallel", SMALL_BUFFERS)
JAVA_TEST(java_17_g1_large_objects, JDK17, "G1", LARGE_BUFFERS)
JAVA_TEST(java_17_shenandoah, JDK17, "Shenandoah", SMALL_BUFFERS)
JAVA_TEST(java_21_serial, cached("jdk21"), "Serial", SMALL_BUFFERS)
JAVA_TEST(java_25_g1_many_threads, JDK25, "G1", MANY_THREADS)
JAVA_TEST(java_25_z, JDK25, "Z", SMALL_BUFFERS)

#define NODE_TEST(name, node, ...)                                                         \
    Test(sampled_alloc, name)                                                              \
    {                                                                                      \
        check(&js, WORDS(node, "--expose-gc", "tests/fixtures/memory/planted.js", SECONDS, \
                         __VA_ARGS__));                                                    \
    }

NODE_TEST(node_20, NODE(20), SMALL_BUFFERS)
NODE_TEST(node_20_large_objects, NODE(20), LARGE_BUFFERS)
NODE_TEST(node_22, NODE(22), SMALL_BUFFERS)
NODE_TEST(node_24_workers, NODE(24), "2048", "4")
NODE_TEST(node_26, NODE(26), SMALL_BUFFERS)
NODE_TEST(node_26_large_objects, NODE(26), LARGE_BUFFERS)

#define PLAIN "tests/fixtures/memory/planted.go"
#define PROFILED PLAIN, "tests/fixtures/memory/profiled.go"
#define STRIP "-ldflags=-s -w"
#define GO_TEST(name, compiler, build, ...)                                         \
    Test(sampled_alloc, name)                                                       \
    {                                                                               \
        check(&go, WORDS(build_go_fixture(compiler, build), SECONDS, __VA_ARGS__)); \
    }

GO_TEST(go_118, cached("go118/bin/go"), WORDS(PLAIN), SMALL_BUFFERS)
GO_TEST(go_119_large_objects, "go", WORDS(PLAIN), LARGE_BUFFERS)
GO_TEST(go_126_stripped_many_threads, cached("go126/bin/go"), WORDS(STRIP, PLAIN), MANY_THREADS)
GO_TEST(go_118_stripped_with_pprof, cached("go118/bin/go"), WORDS(STRIP, PROFILED), SMALL_BUFFERS)
GO_TEST(go_126_with_pprof, cached("go126/bin/go"), WORDS(PROFILED), MANY_THREADS)

Test(sampled_alloc, a_launched_jvm_is_named_although_it_has_gone)
{
    words options = WORDS("-XX:+UseG1GC", "-Xmx256m", "-Xmn16m");
    words command =
        words_join(java_program(JDK17, options, "Planted"), WORDS(SECONDS, SMALL_BUFFERS));

    assert_planted(trace_workload(BY_LAUNCH, WORDS("--alloc"), command), &java);
}

static void check_exact_allocator(const char *source, words compiler)
{
    words command = WORDS(build_fixture(
        "program", words_join(compiler, WORDS("-O2", "-g", "-o", BUILT,
                                              format("tests/fixtures/memory/%s", source)))));

    assert_lines(trace_within(DEFAULT_BUDGET, WORDS("--alloc"), command), source);
}

Test(sampled_alloc, d_ranks_its_lines_fairly_under_the_budget)
{
    check_exact_allocator("budget.d", WORDS("gdc"));
}

Test(sampled_alloc, boehm_ranks_its_lines_fairly_under_the_budget)
{
    check_exact_allocator("budget.c", WORDS("gcc", "-Wl,--no-as-needed", "-lgc"));
}

/* gctrace leaves out some events, so each of its samples needs one of the recorder's. */
static void check_javac(const char *jdk)
{
    const char *classes =
        build_fixture("classes", WORDS(format("%s/bin/javac", JDK17), "-source", "11", "-target",
                                       "11", "-d", BUILT, "tests/fixtures/memory/Compiling.java"));
    struct child *jvm = workload_start(WORDS(
        format("%s/bin/java", jdk), "-XX:+UseG1GC", "-Xmn16m", "-cp", classes, "Compiling",
        scratch_path("own.jfr"), "-d", scratch_path("classes"), "tests/fixtures/HotspotChurn.java",
        "tests/fixtures/memory/Compiling.java", "tests/fixtures/memory/Planted.java"));
    struct child *tracer =
        tracer_attach(jvm, WORDS("--alloc", "--max-overhead", "none", "-f", "json"));

    workload_work(jvm, 1);
    child_signal(tracer, SIGINT);
    json_t *rows = value_at(only_process(tracer_recording(tracer)), "allocations"), *row;
    json_t *events = workload_work(jvm, 2);
    json_int_t all = 0, agreed = 0;
    size_t i;

    json_array_foreach(rows, i, row) {
        json_t *top = json_array_get(json_object_get(row, "frames"), 0);
        const char *place =
            format("%s:%lld", json_string_value(json_object_get(top, "function")) ?: "",
                   json_integer_value(json_object_get(top, "line")));
        json_int_t ours = json_integer_value(json_object_get(row, "samples")),
                   theirs = json_integer_value(json_object_get(events, place));

        all += ours;
        agreed += MIN(ours, theirs);
        json_object_set_new(events, place, json_integer(theirs - MIN(ours, theirs)));
    }
    cr_assert(all > 1000 && agreed * 1000 >= all * 995, "%lld of %lld agree", agreed, all);
}

Test(sampled_alloc, javac_17_has_the_flight_recorders_top_frames)
{
    check_javac(JDK17);
}

Test(sampled_alloc, javac_25_has_the_flight_recorders_top_frames)
{
    check_javac(JDK25);
}

/* V8's profiler puts an inlined function's bytes down to its caller. */
static void check_profiler(const char *node)
{
    words command =
        WORDS(node, "--no-turbo-inlining", "--no-maglev", "tests/fixtures/memory/profiling.js");
    json_t *theirs = workload_work(workload_start(command), 1), *bytes, *row;
    struct trace trace =
        trace_within(DEFAULT_BUDGET, WORDS("--alloc"), words_join(command, WORDS("plain")));
    json_t *rows = value_at(trace.process, "allocations");
    const char *function;
    double their_total = 0;
    size_t i;

    json_object_foreach(theirs, function, bytes)
        their_total += json_number_value(bytes);
    assert_near("all bytes", rows_total(rows, "allocated_bytes"), (uint64_t)their_total,
                TOTAL_ERROR, 0);
    json_object_foreach(theirs, function, bytes) {
        uint64_t ours = 0;

        json_array_foreach(rows, i, row)
            ours += text_equal(string_at(row, "function"), function)
                        ? number_at(row, "allocated_bytes")
                        : 0;
        assert_share(function, ours, rows_total(rows, "allocated_bytes"),
                     100 * json_number_value(bytes) / their_total);
    }
}

Test(sampled_alloc, node_20_agrees_with_v8s_profiler)
{
    check_profiler(NODE(20));
}

Test(sampled_alloc, node_26_agrees_with_v8s_profiler)
{
    check_profiler(NODE(26));
}
