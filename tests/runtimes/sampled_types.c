/* --types where it samples the heap, against each runtime's own histogram. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "runtimes/jvm_log.h"
#include "runtimes/planted.h"

SUITE(sampled_types);

#define SIZE_ERROR 0.2
#define SLIGHT_BYTES 1000000

static uint64_t bytes_of(json_t *process, const char *type, const char *field)
{
    size_t i;
    json_t *row;

    json_array_foreach(value_at(process, "types"), i, row)
        if (text_equal(string_at(row, "name"), type))
            return (uint64_t)json_integer_value(json_object_get(row, field));
    return 0;
}

/* The work starts once an interval has shown the first count. */
static json_t *trace_growth(struct child *workload)
{
    const char *file = scratch_path("recording.json");
    struct child *tracer = tracer_attach(workload, WORDS("--types", "-i", "0.1", "-o", file));

    AWAIT(access(file, F_OK) == 0 && strstr(read_text(file), "Customer"));
    workload_work(workload, 1);
    child_signal(tracer, SIGINT);
    assert_status(child_wait(tracer), 0);
    return only_process(parse_json(read_text(file)));
}

static void assert_growth(json_t *process, const char *prefix)
{
    const char *visit = format("%sVisit", prefix);

    assert_near("what grew", bytes_of(process, visit, "grown_bytes"),
                bytes_of(process, visit, "live_bytes"), 0.01, 0);
    assert_between("what stayed", bytes_of(process, format("%sCustomer", prefix), "grown_bytes"), 0,
                   bytes_of(process, visit, "grown_bytes") / 10);
    assert_between("what was collected",
                   bytes_of(process, format("%sDropped", prefix), "live_bytes"), 0, SLIGHT_BYTES);
}

static void check_java(const char *jdk, words options)
{
    static const char *const names[][2] = {{"byte[]", "\\[B"},
                                           {"long[]", "\\[J"},
                                           {"Kept$Customer", "Kept.Customer"},
                                           {"Kept$Visit", "Kept.Visit"}};
    struct child *jvm =
        workload_start(java_program(jdk, words_join(options, WORDS("-Xmx1g")), "Kept"));
    json_t *process = trace_growth(jvm);
    words histogram = words_from_lines(
        run_ok(WORDS(format("%s/bin/jcmd", jdk), format("%d", jvm->pid), "GC.class_histogram")));

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *bytes = NULL;

        for (words line = histogram; *line; line++)
            bytes = bytes ?: capture(*line, format(" ([0-9]+) +%s( |$)", names[i][1]));
        cr_assert(bytes, "jcmd has no %s", names[i][0]);
        assert_near(names[i][0], bytes_of(process, names[i][0], "live_bytes"),
                    strtoull(bytes, NULL, 10), SIZE_ERROR, 0);
    }
    assert_growth(process, "Kept$");
}

#define JAVA_TEST(name, jdk, ...)            \
    Test(sampled_types, name)                \
    {                                        \
        check_java(jdk, WORDS(__VA_ARGS__)); \
    }

JAVA_TEST(java_8_g1, cached("jdk8"), "-XX:+UseG1GC")
JAVA_TEST(java_8_parallel, cached("jdk8"), "-XX:+UseParallelGC")
JAVA_TEST(java_8_serial, cached("jdk8"), "-XX:+UseSerialGC")
JAVA_TEST(java_11_g1, cached("jdk11"), "-XX:+UseG1GC")
JAVA_TEST(java_17_g1, JDK17, "-XX:+UseG1GC")
JAVA_TEST(java_17_serial_without_compression, JDK17, "-XX:+UseSerialGC", "-XX:-UseCompressedOops",
          "-XX:-UseCompressedClassPointers")
JAVA_TEST(java_21_parallel, cached("jdk21"), "-XX:+UseParallelGC")
JAVA_TEST(java_25_g1_with_compact_headers, JDK25, "-XX:+UseG1GC", "-XX:+UseCompactObjectHeaders")
JAVA_TEST(java_25_serial, JDK25, "-XX:+UseSerialGC")

Test(sampled_types, zgc_is_refused_with_the_jvms_own_command)
{
    struct child *jvm = workload_start(java_program(JDK25, WORDS("-XX:+UseZGC"), "Kept"));
    json_t *process = only_process(
        tracer_recording(tracer_attach(jvm, WORDS("--types", "-d", "0.3", "-f", "json"))));

    assert_contains(string_at(named_row(process, "missing", "--types"), "reason"),
                    format("jcmd %d GC.class_histogram", jvm->pid));
}

static void check_node(const char *program)
{
    struct child *node = workload_start(WORDS(
        program, "--expose-gc", "tests/fixtures/memory/kept.js", scratch_path("own.heapsnapshot")));
    json_t *process = trace_growth(node), *histogram = workload_work(node, 2);

    for (words type = WORDS("Customer", "Visit", "(array)", "(string)"); *type; type++)
        assert_near(*type, bytes_of(process, *type, "live_bytes"), number_at(histogram, *type),
                    SIZE_ERROR, 0);
    assert_growth(process, "");
}

#define NODE_TEST(release)              \
    Test(sampled_types, node_##release) \
    {                                   \
        check_node(NODE(release));      \
    }

NODE_TEST(20)
NODE_TEST(22)
NODE_TEST(24)
NODE_TEST(26)

static void check_go(const char *go, const char *link_flags)
{
    const char *profile = scratch_path("heap.pprof");
    const char *program = build_go_fixture(go, WORDS(link_flags, "tests/fixtures/memory/planted.go",
                                                     "tests/fixtures/memory/profiled.go"));
    struct trace trace =
        trace_within("5", WORDS("--types"),
                     WORDS("env", format("HEAP_PROFILE=%s", profile), program, "0", "2048", "1"));
    json_t *rows = value_at(trace.process, "types");
    words top = words_from_lines(run_ok(WORDS("go", "tool", "pprof", "-top", "-lines", "-unit=B",
                                              "-sample_index=inuse_space", profile)));

    for (words name = WORDS("row", "buffer"); *name; name++) {
        uint64_t line = marked_line("planted.go", format("planted %s", *name));
        const char *bytes = NULL;

        for (words each = top; *each; each++)
            bytes = bytes ?: capture(*each, format("^ *([0-9]+)B .* main.%s ", *name));
        cr_assert(bytes, "pprof has no %s", *name);
        for (words field = WORDS("live_bytes", "grown_bytes"); *field; field++)
            assert_near(*name, rows_at_line(rows, "planted.go", line, *field),
                        strtoull(bytes, NULL, 10), 0, 2);
    }
    /* No collection had counted it when the trace began. */
    assert_count("the growth of what is older than the trace",
                 rows_at_line(rows, "planted.go", marked_line("planted.go", "planted ballast"),
                              "grown_bytes"),
                 0);
}

Test(sampled_types, go_118_stripped_equals_pprof)
{
    check_go(cached("go118/bin/go"), "-ldflags=-s -w");
}

Test(sampled_types, go_126_equals_pprof)
{
    check_go(cached("go126/bin/go"), "-ldflags=");
}

Test(sampled_types, go_without_pprof_says_what_to_import)
{
    words command =
        WORDS(build_go_fixture("go", WORDS("tests/fixtures/memory/planted.go")), "0", "2048", "1");

    assert_contains(string_at(named_row(trace_within("5", WORDS("--types"), command).process,
                                        "missing", "--types"),
                              "reason"),
                    "runtime/pprof");
}
