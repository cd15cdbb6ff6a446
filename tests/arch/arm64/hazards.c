/* What a probe can harm only on arm64. */
#include "support/toy.h"

SUITE(arm64);

#define ROUNDS 1000
#define PROTECTED "-O2", "-mbranch-protection=standard"
/* Its returns authenticate their address themselves, and the kernel refuses to probe them. */
#define FUSED PROTECTED, "-march=armv8.3-a"

Test(arm64, an_exclusive_store_still_succeeds)
{
    const char *program = build_fixture(
        "exclusive", WORDS("gcc", "-O2", "tests/fixtures/arch/arm64/exclusive.c", "-o", BUILT));
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--phase=try_to_add"), WORDS(program));

    assert_count("the sum", number_at(trace.oracle, "sum"), ROUNDS);
    assert_count("calls", phase_sum(trace.process, "try_to_add", "count"),
                 number_at(trace.oracle, "calls"));
    assert_nothing_lost(trace.process);
}

static void check_toy(struct way way, const char *toy)
{
    struct trace trace = trace_workload(way, WORDS(TOY_PROFILE), WORDS(toy));

    assert_toy_collections(trace.process, trace.oracle);
    for (words name = WORDS("mark", "young", "old", "roots"); *name; name++)
        assert_toy_span(trace.process, format("collect/%s", *name), trace.oracle, *name);
}

TEST_ONE_WAY(arm64, branch_protection_is_no_obstacle, check_toy, false, NULL, TOY(PROTECTED))
TEST_ONE_WAY(arm64, returns_that_authenticate_are_no_obstacle, check_toy, true, NULL, TOY(FUSED))

static void check_guarded(struct way way, words flags)
{
    const char *source = "tests/fixtures/arch/arm64/guarded.c";
    const char *library =
        build_fixture("libguarded.so", words_join(WORDS("gcc", "-DLIBRARY", "-shared", "-fPIC",
                                                        "-nostartfiles", source, "-o", BUILT),
                                                  flags));
    const char *program = build_fixture("guarded", WORDS("gcc", source, library, "-o", BUILT));
    struct child *workload = workload_start(WORDS(program));

    (void)way;
    assert_contains(read_text(format("/proc/%d/smaps", workload->pid)), " bt ");
    struct child *tracer = tracer_attach(
        workload, WORDS("--phase=outer", "--phase=leaf", "--max-overhead=none", "-f", "json"));

    assert_count("the sum", number_at(workload_work(workload, 1), "sum"), 300);
    assert_status(child_finish(workload), 0);
    json_t *process = only_process(tracer_recording(tracer));

    assert_count("leaf", phase_sum(process, "outer/outer/leaf", "count"), 100);
    assert_nothing_lost(process);
}

TEST_ONE_WAY(arm64, recursion_is_timed_where_bti_is_enforced, check_guarded, false, NULL,
             WORDS(PROTECTED))
TEST_ONE_WAY(arm64, so_it_is_with_returns_that_authenticate, check_guarded, false, NULL,
             WORDS(FUSED))

Test(arm64, stacks_are_unwound_through_signed_return_addresses)
{
    const char *program = compile_fixture("triggers.cc", WORDS("g++", "-g", TOY_EXPORT, FUSED));
    struct trace trace = trace_workload(
        BY_ATTACH, WORDS("--stacks", "--profile", "tests/fixtures/triggers.yaml"), WORDS(program));

    assert_contains(run_ok(GCTRACE("report", "-f", "folded", trace.file)), "main;");
}
