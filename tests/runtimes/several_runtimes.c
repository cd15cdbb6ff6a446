/* Processes that have more than one runtime, or one runtime in more than one file. */
#include "base/text.h"
#include "runtimes/jvm_log.h"
#include "support/serve.h"

SUITE(several_runtimes);

#define HOST(when)                                                                      \
    WORDS("/usr/bin/python3", "-B", "tests/fixtures/cpython_hosting_java.py", LIBJVM17, \
          scratch_path("gc.log"), when)

static json_t *entry_for(json_t *recording, const char *runtime)
{
    json_t *process;
    size_t index;

    assert_count("entries", json_array_size(value_at(recording, "processes")), 2);
    json_array_foreach(value_at(recording, "processes"), index, process)
        if (text_equal(string_at(process, "runtime"), runtime))
            return process;
    cr_assert_fail("no entry for %s", runtime);
    return NULL;
}

static void assert_java_agrees(json_t *recording, json_t *oracle)
{
    json_t *java = entry_for(recording, "hotspot"), *python = entry_for(recording, "cpython");

    assert_count("the pid", number_at(java, "pid"), number_at(python, "pid"));
    assert_count("Java's", number_at(java, "collections.total"), number_at(oracle, "java"));
    assert_count("Java's pauses", number_at(java, "pauses.count"), number_at(oracle, "java"));
    /* The JVM times each collection inside its pause, and the host around it. */
    struct sum inside = logged(read_log(), "Pause Full");

    assert_count("logged", inside.count, number_at(oracle, "java"));
    assert_between("their time", pauses_clocked_ns(java), inside.ns, number_at(oracle, "java_ns"));
    assert_count("Python's", number_at(python, "collections.by_kind.gen2"),
                 number_at(oracle, "python"));
}

Test(several_runtimes, python_that_hosts_a_jvm_has_an_entry_for_each)
{
    struct child *host = workload_start(HOST("early"));
    json_t *listed = list_sites(WORDS("-p", format("%d", host->pid)));

    cr_assert_str_eq(string_at(listed, "runtime"), "cpython");
    cr_assert_str_eq(string_at(json_array_get(value_at(listed, "other_runtimes"), 0), "runtime"),
                     "hotspot");
    struct child *tracer = tracer_attach(host, WORDS("-f", "json"));
    json_t *oracle = workload_work(host, 1);

    assert_java_agrees(tracer_recording(tracer), oracle);
}

Test(several_runtimes, a_jvm_that_a_launched_python_loads_is_traced)
{
    const char *file = scratch_path("run.json");
    struct child *host = workload_start(words_join(GCTRACE("-o", file, "--"), HOST("early")));
    json_t *oracle = workload_work(host, 1);

    assert_status(child_wait(host), 0);
    assert_java_agrees(parse_json(read_text(file)), oracle);
}

Test(several_runtimes, a_jvm_that_is_loaded_under_serve_gets_its_own_series)
{
    struct child *host = workload_start(HOST("late"));
    struct server server = serve_start(WORDS("-p", format("%d", host->pid)));
    words of_java = WORDS("runtime=\"hotspot\"");

    child_nudge(host);
    child_await_line(host, host->out, "ready", 2);
    serve_await_count(server, "gctrace_traced_seconds_total", of_java, 1);
    json_t *oracle = workload_work(host, 1);

    serve_await_sum(server, "gctrace_collections_total", of_java,
                    (double)number_at(oracle, "java"));
    serve_await_sum(server, "gctrace_collections_total", WORDS("runtime=\"cpython\""),
                    (double)number_at(oracle, "python"));
}

Test(several_runtimes, two_go_libraries_are_counted_apart)
{
    words shared = WORDS("-buildmode=c-shared", "tests/fixtures/go_library.go");
    const char *library = build_go_fixture("go", shared);
    struct child *host = workload_start(WORDS(compile_fixture("go_libraries.c", WORDS("gcc")),
                                              scratch_copy(library, "first.so"),
                                              scratch_copy(library, "second.so")));
    struct child *tracer = tracer_attach(host, WORDS("-f", "json"));
    json_t *oracle = workload_work(host, 1);
    json_t *entries = value_at(tracer_recording(tracer), "processes");

    assert_count("entries", json_array_size(entries), 2);
    uint64_t one = number_at(json_array_get(entries, 0), "collections.total");
    uint64_t other = number_at(json_array_get(entries, 1), "collections.total");

    assert_count("the fewer", one < other ? one : other, number_at(oracle, "first"));
    assert_count("the more", one < other ? other : one, number_at(oracle, "second"));
}

static void check_plugin(struct way way, const char *go)
{
    const char *host = build_go_fixture(go, WORDS("tests/fixtures/go_plugin_host.go"));
    const char *plugin =
        build_go_fixture(go, WORDS("-buildmode=plugin", "tests/fixtures/go_plugin.go"));
    struct trace trace = trace_workload(way, NULL, WORDS(host, plugin));
    uint64_t cycles = number_at(trace.oracle, "collections") +
                      (way.launch ? number_at(trace.oracle, "before") : 0);

    cr_assert_gt(cycles, 10);
    assert_count("collections", number_at(trace.process, "collections.total"), cycles);
    assert_count("first pauses",
                 phase_sum_of_kind(trace.process, "stop_the_world", "sweep_termination", "count"),
                 cycles);
    assert_count("concurrent_mark", phase_sum(trace.process, "concurrent_mark", "count"), cycles);
    assert_count("forced", number_at(trace.process, "collections.by_cause.forced"), 1 + way.launch);
    assert_nothing_lost(trace.process);
}

TEST_ONE_WAY(several_runtimes, a_go_plugins_cycles_are_its_hosts, check_plugin, false, NULL, "go")
TEST_ONE_WAY(several_runtimes, a_launched_go_programs_plugin_is_probed_in_time, check_plugin, true,
             NULL, cached("go126/bin/go"))
