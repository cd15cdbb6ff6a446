#include <signal.h>
#include <sys/wait.h>

#include "base/text.h"
#include "runtimes/planted.h"

SUITE(alloc);

#define LDC(...) WORDS("ldc2", "-O", "-g", "--frame-pointer=none", "--singleobj", __VA_ARGS__)
#define GDC(linkage) WORDS("gdc", "-O2", "-g", "-fomit-frame-pointer", linkage)
#define GCC WORDS("gcc", "-O2", "-g", "-fomit-frame-pointer", "-Wl,--no-as-needed", "-lgc")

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
                assert_count(
                    format("%s of line %lu", field, line),
                    rows_at_line(value_at(trace.process, "allocations"), source, line, field),
                    (uint64_t)json_integer_value(value));
        }
    }
    if (!trace.way.launch)
        assert_count("all bytes",
                     rows_total(value_at(trace.process, "allocations"), "allocated_bytes"),
                     rows_total(lines, "allocated_bytes"));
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
    assert_count("recorded and dropped",
                 rows_total(value_at(process, "allocations"), "count") + dropped,
                 rows_total(value_at(oracle, "lines"), "count"));
}

Test(alloc, a_runtime_without_allocation_sites_says_so)
{
    struct trace trace = trace_workload(
        BY_ATTACH, WORDS("--alloc"), WORDS("/usr/bin/python3", "tests/fixtures/cpython_churn.py"));

    assert_contains(string_at(named_row(trace.process, "missing", "--alloc"), "reason"),
                    "no allocation site");
}
