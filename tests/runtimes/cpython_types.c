/* --types for CPython, on a program that makes known numbers of objects. */
#include <signal.h>

#include "support/trace.h"

SUITE(cpython_types);

static json_t *trace_types(words python, const char *mode)
{
    struct child *workload =
        workload_start(words_join(python, WORDS("-B", "tests/fixtures/cpython_types.py", mode)));
    struct child *tracer =
        tracer_attach(workload, WORDS("--types", "--max-overhead", "none", "-f", "json"));

    workload_work(workload, 1);
    child_signal(tracer, SIGINT);
    json_t *process = only_process(tracer_recording(tracer));

    assert_count("live products", number_at(named_row(process, "types", "Product"), "live"),
                 120000);
    assert_count("frozen objects", number_at(named_row(process, "types", "Frozen"), "live"), 7000);
    assert_count("products freed", number_at(named_row(process, "types", "Product"), "garbage"), 0);
    return process;
}

static void check_types(struct way way, words python)
{
    json_t *process = trace_types(python, "idle"), *rows = named_row(process, "types", "Row"),
           *type;
    uint64_t garbage = 0;
    size_t index;

    (void)way;
    assert_count("rows freed", number_at(rows, "garbage"), 30000);
    assert_count("live rows", number_at(rows, "live"), 0);
    json_array_foreach(value_at(process, "types"), index, type)
        garbage += number_at(type, "garbage");
    assert_count("all garbage", garbage, number_at(process, "heap.collected_objects"));
    assert_nothing_lost(process);
    /* The walk takes longer than the collection, but its time is measured, and so blurs nothing. */
    cr_assert_not(json_object_get(value_at(process, "pauses"), "below_probe_cost"));
}

#define TEST_TYPES(name, ...) \
    TEST_ONE_WAY(cpython_types, name##_is_exact, check_types, false, NULL, __VA_ARGS__)

TEST_TYPES(debian, WORDS("/usr/bin/python3"))
TEST_TYPES(conda_39, WORDS(cached("py39/bin/python3")))
TEST_TYPES(conda_312, WORDS(cached("py312/bin/python3")))
TEST_TYPES(conda_313, WORDS(cached("py313/bin/python3")))
TEST_TYPES(conda_314, WORDS(cached("py314/bin/python3")))
TEST_TYPES(incremental, WORDS(cached("py3142/bin/python3")))
TEST_TYPES(stripped_debian_13, unpacked_command("debian13-python", "python3.13"))

Test(cpython_types, live_objects_are_exact_while_it_is_busy)
{
    trace_types(WORDS("/usr/bin/python3"), "busy");
}

Test(cpython_types, without_the_gil_it_is_refused)
{
    const char *python = cached("py314t/bin/python3");

    assert_contains(run(GCTRACE("--types", "--", python, "-c", "pass")).err, "the GIL whose");
}
