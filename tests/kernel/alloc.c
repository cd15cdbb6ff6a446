#include <signal.h>
#include <sys/wait.h>

#include "base/text.h"
#include "support/trace.h"

SUITE(alloc);

#define LDC(...) WORDS("ldc2", "-O", "-g", "--frame-pointer=none", "--singleobj", __VA_ARGS__)
#define GDC(linkage) WORDS("gdc", "-O2", "-g", "-fomit-frame-pointer", linkage)
#define GCC WORDS("gcc", "-O2", "-g", "-fomit-frame-pointer", "-Wl,--no-as-needed", "-lgc")

/* A line can have several rows, one for each function on it. */
static uint64_t line_sum(json_t *process, const char *source, uint64_t line, const char *field)
{
    uint64_t sum = 0;
    size_t i;
    json_t *row;

    json_array_foreach(value_at(process, "allocations"), i, row) {
        const char *file = json_string_value(json_object_get(row, "file"));

        if (file && text_ends(file, source) && number_at(row, "line") == line)
            sum += number_at(row, field);
    }
    return sum;
}

static uint64_t total(json_t *rows, const char *field)
{
    uint64_t sum = 0;
    size_t i;
    json_t *row;

    json_array_foreach(rows, i, row)
        sum += number_at(row, field);
    return sum;
}

static void assert_lines_agree(struct trace trace, const char *source)
{
    json_t *lines = value_at(trace.oracle, "lines"), *expected, *value;
    const char *field;
    size_t i;

    cr_assert(number_at(trace.oracle, "collections") > 0, "no allocation had a collection inside");
    assert_nothing_lost(trace.process);
    json_array_foreach(lines, i, expected) {
        uint64_t line = number_at(expected, "line");

        json_object_foreach(expected, field, value) {
            if (!text_equal(field, "line"))
                assert_count(format("%s of line %lu", field, line),
                             line_sum(trace.process, source, line, field),
                             (uint64_t)json_integer_value(value));
        }
    }
    if (!trace.way.launch)
        assert_count("all bytes", total(value_at(trace.process, "allocations"), "allocated_bytes"),
                     total(lines, "allocated_bytes"));
}

static void check_d(struct way way, words compiler)
{
    words command = WORDS(compile_fixture("alloc_lines.d", compiler));

    assert_lines_agree(trace_workload(way, WORDS("--alloc"), command), "alloc_lines.d");
}

static void check_boehm(struct way way, words environment)
{
    words command = words_join(environment, WORDS(compile_fixture("alloc_lines.c", GCC)));

    assert_lines_agree(trace_workload(way, WORDS("--alloc"), command), "alloc_lines.c");
}

Test(alloc, ldc_static_lines_equal_druntimes_count)
{
    check_d(BY_ATTACH,
            LDC("--link-defaultlib-shared=false", "--defaultlib=phobos2-ldc,druntime-ldc,z"));
}

Test(alloc, ldc_shared_lines_equal_druntimes_count)
{
    check_d(BY_LAUNCH, LDC("--link-defaultlib-shared=true"));
}

/* It passes a function's arguments in reverse. */
Test(alloc, ldc_128_lines_equal_druntimes_count)
{
    check_d(BY_ATTACH, WORDS(cached("ldc128/bin/ldc2"), "-O", "-g", "--singleobj"));
}

Test(alloc, gdc_static_lines_equal_druntimes_count)
{
    check_d((struct way){.launch = true, .link = "perf"}, GDC("-static-libphobos"));
}

Test(alloc, gdc_shared_lines_equal_druntimes_count)
{
    check_d(BY_ATTACH, GDC("-shared-libphobos"));
}

TEST_ONE_WAY(alloc, boehm_lines_equal_gc_size_multi, check_boehm, false, "multi", NULL)
TEST_ONE_WAY(alloc, boehm_lines_equal_gc_size_perf, check_boehm, false, "perf", NULL)

Test(alloc, launched_boehm_lines_equal_gc_size)
{
    check_boehm(BY_LAUNCH, NULL);
}

Test(alloc, what_a_stopped_tracer_misses_is_counted_as_dropped)
{
    struct child *workload = workload_start(WORDS(compile_fixture("alloc_lines.c", GCC)));
    struct child *tracer =
        tracer_attach(workload, WORDS("--alloc", "-f", "json", "--max-overhead", "none"));

    child_signal(tracer, SIGSTOP);
    cr_assert(waitid(P_PID, (id_t)tracer->pid, &(siginfo_t){0}, WSTOPPED) == 0);
    json_t *oracle = workload_work(workload, 1);

    assert_status(child_finish(workload), 0);
    child_signal(tracer, SIGCONT);
    json_t *process = only_process(tracer_recording(tracer));
    uint64_t dropped = number_at(process, "lost.events");

    cr_assert(dropped > 0, "the workload must overflow the ring buffer");
    assert_count("recorded and dropped", total(value_at(process, "allocations"), "count") + dropped,
                 total(value_at(oracle, "lines"), "count"));
}

Test(alloc, under_the_default_budget_no_line_gets_more_than_it_allocated)
{
    struct child *workload = workload_start(WORDS(compile_fixture("alloc_lines.c", GCC)));
    struct child *tracer = tracer_attach(workload, WORDS("--alloc", "-f", "json"));
    json_t *lines = value_at(workload_work(workload, 1), "lines"), *expected;
    size_t i;

    assert_status(child_finish(workload), 0);
    json_t *process = only_process(tracer_recording(tracer));

    json_array_foreach(lines, i, expected) {
        assert_between(
            "bytes",
            line_sum(process, "alloc_lines.c", number_at(expected, "line"), "allocated_bytes"), 1,
            number_at(expected, "allocated_bytes"));
    }
}

Test(alloc, a_runtime_without_allocation_sites_says_so)
{
    struct trace trace = trace_workload(
        BY_ATTACH, WORDS("--alloc"), WORDS("/usr/bin/python3", "tests/fixtures/cpython_churn.py"));

    assert_contains(string_at(named_row(trace.process, "missing", "--alloc"), "reason"),
                    "no allocation site");
}
