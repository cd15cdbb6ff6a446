/* A process with no trouble gets no finding, and is told so. */
#include "runtimes/troubled.h"
#include "support/saved.h"
#include "support/serve.h"

SUITE(healthy);

static void assert_healthy(json_t *process)
{
    cr_assert_str_eq(string_at(process, "assessment.outlook"), "healthy", "%s %s",
                     string_at(process, "assessment.summary"),
                     json_dumps(value_at(process, "findings"), 0));
    assert_count("findings", json_array_size(value_at(process, "findings")), 0);
}

static void check_healthy(const char *file, int runs)
{
    for (int run = 0; run < runs; run++)
        assert_healthy(
            trace_troubled(troubled_command((struct troubled){file, .mode = "healthy"})));
}

/* It waits for its input, so no machine makes it collect. An all-clear needs each of its sites. */
static void check_waiting(const char *file)
{
    struct child *program =
        workload_start(troubled_command((struct troubled){file, .mode = "healthy"}));

    assert_healthy(
        only_process(tracer_recording(tracer_attach(program, WORDS("-d", "1.1", "-f", "json")))));
}

#define TEST_HEALTHY(runtime, file)                                   \
    Test(healthy, runtime##_once)                                     \
    {                                                                 \
        check_healthy(file, 1);                                       \
    }                                                                 \
    Test(healthy, runtime##_twenty_times)                             \
    {                                                                 \
        check_healthy(file, 20);                                      \
    }                                                                 \
    Test(healthy, runtime##_while_it_waits)                           \
    {                                                                 \
        check_waiting(file);                                          \
    }                                                                 \
    Test(healthy, runtime##_as_recorded)                              \
    {                                                                 \
        assert_healthy(saved_process("healthy-" #runtime "_once-1")); \
    }

TEST_HEALTHY(cpython, "program.py")
TEST_HEALTHY(hotspot, "Program.java")
TEST_HEALTHY(go, "program.go")
TEST_HEALTHY(v8, "program.js")
TEST_HEALTHY(ruby, "program.rb")
TEST_HEALTHY(php, "program.php")
TEST_HEALTHY(dotnet, "program.cs")

Test(healthy, a_prometheus_at_rest)
{
    struct child *idle =
        workload_start(troubled_command((struct troubled){"program.py", .mode = "healthy"}));
    struct server prometheus =
        prometheus_start(serve_start(WORDS("-p", format("%d", idle->pid))), false);
    json_t *recording =
        tracer_recording(tracer_attach(prometheus.child, WORDS("-d", "3", "-f", "json")));

    saved_offer(recording);
    assert_healthy(only_process(recording));
}

Test(healthy, a_prometheus_at_rest_as_recorded)
{
    assert_healthy(saved_process("healthy-a_prometheus_at_rest-1"));
}
