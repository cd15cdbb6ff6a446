#include <stdlib.h>

#include "support/trace.h"

SUITE(dotnet);

static words churn(const char *release, bool server, bool background)
{
    const char *host = cached(format("dotnet%s/lib/dotnet/dotnet", release));
    words compiler = WORDS("mcs", format("-out:%s", BUILT), "tests/fixtures/dotnet_churn.cs");
    const char *program = scratch_copy(build_fixture("churn.exe", compiler), "churn.exe");

    scratch_copy("tests/fixtures/dotnet_churn.runtimeconfig.json", "churn.runtimeconfig.json");
    /* Adapting the number of heaps is a pause that GetTotalPauseDuration leaves out. */
    return words_join(NULL,
                      WORDS("env", "DOTNET_GCDynamicAdaptationMode=0", "DOTNET_EnableDiagnostics=0",
                            "DOTNET_GCgen0size=800000", format("DOTNET_gcServer=%d", server),
                            format("DOTNET_gcConcurrent=%d", background), host, program));
}

static void assert_generations(json_t *process, json_t *oracle)
{
    for (words kind = WORDS("gen0", "gen1", "gen2"); *kind; kind++) {
        json_t *count = json_object_get(value_at(process, "collections.by_kind"), *kind);

        assert_count(*kind, (uint64_t)json_integer_value(count),
                     number_at(oracle, format("by_kind.%s", *kind)));
    }
}

static void check_churn(struct way way, const char *release, bool server, bool background)
{
    struct trace trace = trace_workload(way, NULL, churn(release, server, background));
    json_t *process = trace.process;

    assert_count("server mode", number_at(trace.oracle, "server"), server);
    assert_count("background mode", number_at(trace.oracle, "background"), background);
    cr_assert_str_eq(string_at(process, "runtime"), "dotnet");
    assert_count("collections", number_at(process, "collections.total"),
                 number_at(trace.oracle, "collections"));
    assert_generations(process, trace.oracle);
    /* A background collection can start with a young one, or stand in for one that was asked for.
     */
    if (!background)
        assert_count("explicit", number_at(process, "collections.by_cause.explicit"),
                     number_at(trace.oracle, "explicit"));
    cr_assert_gt(number_at(process, "collections.by_cause.automatic"), 0);
    assert_near("pauses", number_at(process, "pauses.total_ns"),
                number_at(trace.oracle, "pause_ns"), 0.10, 0);
    assert_count("time_to_suspend", phase_sum(process, "time_to_suspend", "count"),
                 number_at(process, "pauses.count"));
    assert_count("concurrent_mark", has_phase(process, "concurrent_mark"), background);
    assert_nothing_lost(process);
}

/* Each of these libraries is another build of the collector. The pauses stay in libcoreclr. */
static void check_loaded(struct way way, const char *release, const char *library, bool server)
{
    cr_assert(setenv("DOTNET_GCName", library, 1) == 0);
    check_churn(way, release, server, false);
}

#define TEST_AGREES(name, check, ...) \
    TEST_ONE_WAY(dotnet, name##_agrees_with_the_gc_class, check, false, NULL, __VA_ARGS__)
#define TEST_RELEASE(release)                                                         \
    TEST_AGREES(workstation_##release, check_churn, #release, false, false)           \
    TEST_AGREES(workstation_background_##release, check_churn, #release, false, true) \
    TEST_AGREES(server_##release, check_churn, #release, true, false)                 \
    TEST_AGREES(server_background_##release, check_churn, #release, true, true)

TEST_RELEASE(10)
TEST_RELEASE(8)
TEST_RELEASE(6)
TEST_AGREES(clrgc_10, check_loaded, "10", "libclrgc.so", false)
TEST_AGREES(clrgcexp_10, check_loaded, "10", "libclrgcexp.so", true)

/* 8 suspends threads for a loaded collector in a copy of the function, which nothing tells apart.
 */
Test(dotnet, clrgc_8_is_counted_and_says_that_its_pauses_are_not_seen)
{
    cr_assert(setenv("DOTNET_GCName", "libclrgc.so", 1) == 0);
    struct trace trace = trace_workload(BY_ATTACH, NULL, churn("8", false, false));

    assert_generations(trace.process, trace.oracle);
    assert_contains(run_ok(GCTRACE("report", trace.file)), "no pause");
}

Test(dotnet, suspensions_by_the_jit_are_not_pauses)
{
    /* Tiered compilation suspends the runtime to delete its call counting stubs. */
    words eager_tiering =
        WORDS("env", "DOTNET_TC_DeleteCallCountingStubsAfter=1", "DOTNET_TC_AggressiveTiering=1");
    struct trace trace =
        trace_workload(BY_ATTACH, NULL, words_join(eager_tiering, churn("10", false, false)));

    cr_assert_gt(phase_sum(trace.process, "other_suspension", "count"), 0);
    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "collections"));
}

Test(dotnet, every_pause_has_a_stack)
{
    json_t *process =
               trace_workload(BY_ATTACH, WORDS("--stacks"), churn("10", false, true)).process,
           *stack;
    uint64_t count = 0, pause_ns = 0;
    size_t index;

    json_array_foreach(value_at(process, "stacks"), index, stack) {
        count += number_at(stack, "count");
        pause_ns += number_at(stack, "pause_ns");
        assert_contains(string_at(json_array_get(value_at(stack, "frames"), 0), "function"),
                        "libcoreclr.so");
    }
    cr_assert_gt(count, 0);
    assert_count("pauses with a stack", count, number_at(process, "pauses.count"));
    assert_count("their time", pause_ns, number_at(process, "pauses.total_ns"));
}

Test(dotnet, attaching_during_a_suspension_gives_no_half_pause)
{
    words command = words_join(churn("10", false, false), WORDS("hold"));

    scratch_copy(compile_fixture("dotnet_hold.c", WORDS("gcc", "-shared", "-fPIC")), "libhold.so");
    struct child *workload =
        workload_start(words_join(WORDS("env", "DOTNET_TieredCompilation=0"), command));
    struct child *tracer = tracer_attach(workload, WORDS("-f", "json"));
    json_t *oracle = workload_work(workload, 1);

    assert_status(child_finish(workload), 0);
    json_t *process = only_process(tracer_recording(tracer));

    assert_count("pauses", number_at(process, "pauses.count"), number_at(oracle, "collections"));
    assert_near("pauses", number_at(process, "pauses.total_ns"), number_at(oracle, "pause_ns"),
                0.10, 0);
    /* The held collection begins its work under the probes. */
    assert_count("collections", number_at(process, "collections.total"),
                 number_at(oracle, "collections") + 1);
}

/* Another thread may end a pause, so it is on no thread's stack of spans. */
Test(dotnet, samples_stand_for_the_time_that_its_pauses_had_a_cpu)
{
    json_t *process =
        trace_workload(BY_ATTACH, WORDS("--sample"), churn("10", false, false)).process;
    uint64_t sampled_ns = 0;
    json_t *row;
    size_t index;

    json_array_foreach(value_at(process, "samples"), index, row)
        sampled_ns += number_at(row, "estimated_ns");
    assert_near("samples", sampled_ns, number_at(process, "pause_time.on_cpu_ns"), 0.3, 0);
}

Test(dotnet, what_cannot_be_seen_is_left_to_its_own_tools)
{
    json_t *process =
        trace_workload(BY_ATTACH, WORDS("--alloc", "--stacks", "--types"), churn("8", false, false))
            .process;
    const char *pid = format("--process-id %lu", number_at(process, "pid"));

    for (words option = WORDS("--alloc", "--stacks", "--types"); *option; option++)
        assert_contains(string_at(named_row(process, "missing", *option), "reason"), pid);
    assert_lacks(json_dumps(json_object_get(process, "findings"), 0) ?: "", "gctrace -p");
}
