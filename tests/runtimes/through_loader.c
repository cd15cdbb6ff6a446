/* `ld.so PROGRAM`, as Nix, AppImages and bundles with their own libc start programs. */
#include "support/toy.h"

SUITE(through_loader);

/* The loader that the program asks for. */
static const char *loader_of(const char *program)
{
    const char *script = "readelf -l \"$0\" | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p'";

    return words_from_lines(run_ok(WORDS("sh", "-c", script, program)))[0];
}

static void check_python(struct way way, const char *python)
{
    struct trace trace = trace_workload(
        way, NULL, WORDS(loader_of(python), python, "-B", "tests/fixtures/cpython_churn.py"));
    uint64_t before = way.launch ? number_at(trace.oracle, "before") : 0;

    cr_assert_str_eq(string_at(trace.process, "runtime"), "cpython");
    assert_count("collections", number_at(trace.process, "collections.total"),
                 before + number_at(trace.oracle, "collections"));
}

TEST_ONE_WAY(through_loader, launched_python_is_counted_from_its_start, check_python, true, NULL,
             "/usr/bin/python3")

/* Text is looked for only in programs, which this one is although the kernel did not start it. */
static void check_detection_by_text(struct way way, const char *position)
{
    const char *toy = TOY("-O2", "-fPIE", position);
    const char *profile = scratch_write(
        "profile.yaml", "name: toy\ndetect: [{string: \"toy: collecting\\n\"}]\nprobes:\n"
                        "  - {phase: collect, collection: true, find: [{function: toy_collect}]}");
    struct trace trace =
        trace_workload(way, WORDS("--profile", profile), WORDS(loader_of(toy), toy));

    assert_toy_span(trace.process, "collect", trace.oracle, "collect");
}

TEST_ONE_WAY(through_loader, a_launched_program_is_known_by_its_text, check_detection_by_text, true,
             NULL, "-pie")
TEST_ONE_WAY(through_loader, a_running_program_is_known_by_its_text, check_detection_by_text, false,
             NULL, "-no-pie")
