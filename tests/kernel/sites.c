/* Every way to name a site, on the test collector built in several ways. */
#include "support/toy.h"

SUITE(sites);

#define CLANG_TOY compile_fixture("toy.c", WORDS("clang", "-g", "-O2", TOY_EXPORT))

static void check_profile(struct way way, const char *toy)
{
    struct trace trace = trace_workload(way, WORDS(TOY_PROFILE), WORDS(toy));

    cr_assert_str_eq(string_at(trace.process, "runtime"), "toy");
    assert_toy_collections(trace.process, trace.oracle);
    for (words name = WORDS("mark", "young", "old", "roots"); *name; name++)
        assert_toy_span(trace.process, format("collect/%s", *name), trace.oracle, *name);
    assert_count("visits", number_at(named_row(trace.process, "counters", "visits"), "count"),
                 number_at(trace.oracle, "young.count") + number_at(trace.oracle, "old.count"));
}

static void check_phase_option(struct way way, const char *toy)
{
    struct trace trace =
        trace_workload(way, WORDS("--phase", "toy_collect", "--phase", "toy_mark"), WORDS(toy));

    assert_toy_span(trace.process, "toy_collect", trace.oracle, "collect");
    assert_toy_span(trace.process, "toy_collect/toy_mark", trace.oracle, "mark");
    assert_count("self time", phase_sum(trace.process, "toy_collect", "self_ns"),
                 phase_sum(trace.process, "toy_collect", "total_ns") -
                     phase_sum(trace.process, "toy_collect/toy_mark", "total_ns"));
    for (words key = WORDS("runtime", "collections", "pauses"); *key; key++)
        cr_assert(json_is_null(value_at(trace.process, *key)), "%s should be null", *key);
    assert_nothing_lost(trace.process);
}

#define TEST_BUILD(name, toy)                                                  \
    TEST_ONE_WAY(sites, profile_times_##name, check_profile, false, NULL, toy) \
    TEST_ONE_WAY(sites, phase_option_times_##name, check_phase_option, true, NULL, toy)

TEST_BUILD(unoptimised, TOY("-O0"))
TEST_BUILD(optimised, TOY("-O2"))
TEST_BUILD(endbr64, TOY("-O2", "-fcf-protection"))
TEST_BUILD(no_pie, TOY("-O2", "-fno-pie", "-no-pie"))
TEST_BUILD(clang, CLANG_TOY)
TEST_EVERY_WAY(sites, usdt_comes_first, check_profile, TOY("-O2", "-DWITH_USDT"))

static void check_usdt_alone(struct way way, const char *toy)
{
    const char *profile = toy_profile("  - phase: collect\n"
                                      "    role: pause\n"
                                      "    collection: true\n"
                                      "    find:\n"
                                      "      - begin: {usdt: 'toy:gc_begin'}\n"
                                      "        end: {usdt: 'toy:gc_end'}\n"
                                      "        kind: {from: arg1, names: [minor, major]}\n");
    struct trace trace = trace_workload(way, WORDS("--profile", profile), WORDS(toy));

    assert_toy_collections(trace.process, trace.oracle);
}

/* Unoptimised, the argument is in memory. */
TEST_EVERY_WAY(sites, usdt_semaphore_is_raised, check_usdt_alone, TOY("-O0", "-DWITH_USDT"))

Test(sites, recursive_phase_nests)
{
    struct trace trace =
        trace_workload(BY_ATTACH, WORDS("--phase", "toy_descend"), WORDS(TOY("-O2")));

    assert_count("outermost", phase_sum(trace.process, "toy_descend", "count"), 1);
    assert_count("second", phase_sum(trace.process, "toy_descend/toy_descend", "count"), 1);
    assert_count("at any depth", phase_sum(trace.process, "/toy_descend", "count"), 3);
}

/* Where inlined code begins and ends is known only to within a few instructions. */
static void assert_sweep(struct trace trace, const char *phase)
{
    assert_count(phase, phase_sum(trace.process, phase, "count"),
                 number_at(trace.oracle, "sweep.count"));
    assert_near(phase, phase_sum(trace.process, phase, "total_ns"),
                number_at(trace.oracle, "sweep.outside_ns"), 0.10, 0);
}

static void check_inlined_step(struct way way, const char *toy)
{
    const char *profile = toy_profile("  - phase: collect\n"
                                      "    find: [{function: toy_collect}]\n"
                                      "    inside:\n"
                                      "      - {step: mark, find: [{function: toy_mark}]}\n"
                                      "      - {step: sweep, find: [{function: toy_sweep}]}\n");
    struct trace trace = trace_workload(way, WORDS("--profile", profile), WORDS(toy));

    assert_sweep(trace, "collect/sweep");
    /* The loop turns many thousands of times in each collection. */
    cr_assert_lt(number_at(trace.process, "overhead.hits"),
                 20 * number_at(trace.oracle, "collect.count"));
}

TEST_ONE_WAY(sites, inlined_step_is_timed_gcc, check_inlined_step, false, NULL, TOY("-O2"))
TEST_ONE_WAY(sites, inlined_step_is_timed_lto, check_inlined_step, false, NULL, TOY("-O2", "-flto"))
TEST_ONE_WAY(sites, inlined_step_is_timed_clang, check_inlined_step, false, NULL, CLANG_TOY)

Test(sites, phase_option_accepts_an_inlined_function)
{
    assert_sweep(trace_workload(BY_ATTACH, WORDS("--phase", "toy_sweep"), WORDS(TOY("-O2"))),
                 "/toy_sweep");
}

#define SPLIT(...) WORDS(compile_fixture("split.c", WORDS("gcc", "-O2", __VA_ARGS__)))

Test(sites, phase_option_follows_calls_into_a_split_off_part)
{
    words command = SPLIT("-g0");
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--phase", "collect"), command);

    assert_contains(run_ok(words_join(WORDS("nm"), command)), "collect.part.0");
    assert_toy_span(trace.process, "collect", trace.oracle, "collect");
    assert_nothing_lost(trace.process);
}

Test(sites, with_dwarf_a_split_off_part_is_timed_once)
{
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--phase", "collect"), SPLIT("-g"));

    assert_toy_span(trace.process, "collect", trace.oracle, "collect");
    assert_count("at any depth", phase_sum(trace.process, "/collect", "count"),
                 number_at(trace.oracle, "collect.count"));
}

Test(sites, a_tail_call_in_inlined_code_is_said_to_be_left_out)
{
    struct trace trace =
        trace_workload(BY_ATTACH, WORDS("--phase", "wrapper", "--phase", "collect"), SPLIT("-g"));

    assert_contains(string_at(named_row(trace.process, "missing", "wrapper"), "reason"),
                    "tail call");
    assert_count("missing sites", json_array_size(value_at(trace.process, "missing")), 1);
}

Test(sites, the_count_of_a_split_function_is_a_lower_bound)
{
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--count=collect"), SPLIT("-g0"));
    json_t *counter = named_row(trace.process, "counters", "collect");

    assert_count("calls", number_at(counter, "count"), number_at(trace.oracle, "collect.count"));
    cr_assert(json_is_true(value_at(counter, "lower_bound")));
}

Test(sites, the_arguments_of_a_split_function_are_refused)
{
    const char *profile = scratch_write(
        "split.yaml", "name: split\ndetect: [{symbol: collect}]\nprobes:\n"
                      "  - {phase: any, find: [{function: collect}]}\n"
                      "  - {phase: some, find: [{function: collect, when: arg1 == 1}]}\n");
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--profile", profile), SPLIT("-g"));

    assert_toy_span(trace.process, "any", trace.oracle, "collect");
    assert_contains(string_at(named_row(trace.process, "missing", "some"), "reason"),
                    "arguments may differ");
}

static void check_stripped(struct way way, const char *built)
{
    const char *toy = scratch_copy(built, "toy");

    run_ok(WORDS("strip", toy));
    struct trace trace = trace_workload(way, WORDS(TOY_PROFILE), WORDS(toy));

    assert_toy_span(trace.process, "collect", trace.oracle, "collect");
    cr_assert(!has_phase(trace.process, "/mark"));
    assert_contains(string_at(named_row(trace.process, "missing", "mark"), "reason"), "toy_mark");
}

TEST_ONE_WAY(sites, string_finds_a_stripped_function_pie, check_stripped, false, NULL, TOY("-O2"))
TEST_ONE_WAY(sites, string_finds_a_stripped_function_no_pie, check_stripped, false, NULL,
             TOY("-O2", "-fno-pie", "-no-pie"))

Test(sites, string_in_two_functions_is_missing_and_a_prefix_matches)
{
    const char *profile = toy_profile("  - {phase: collect, find: [{string: 'toy: collec*'}]}\n"
                                      "  - {phase: twice, find: [{string: 'toy: said twice'}]}\n");
    struct trace trace = trace_workload(BY_ATTACH, WORDS("--profile", profile), WORDS(TOY("-O2")));

    assert_toy_span(trace.process, "collect", trace.oracle, "collect");
    cr_assert(!has_phase(trace.process, "/twice"));
    assert_contains(string_at(named_row(trace.process, "missing", "twice"), "reason"),
                    "said twice");
}

static json_t *trace_phases(words compiler)
{
    return trace_workload(BY_LAUNCH,
                          WORDS("--phase=gc_release", "--phase=gc_sweep", "--phase=gc_collect"),
                          WORDS(compile_fixture("phases.c", compiler), "100"))
        .process;
}

static void assert_each_phase_ran_100_times(json_t *process)
{
    for (words path = WORDS("gc_collect", "gc_collect/gc_sweep", "gc_collect/gc_release"); *path;
         path++)
        assert_count(*path, phase_sum(process, *path, "count"), 100);
    assert_nothing_lost(process);
}

Test(sites, with_all_callers_known_one_hit_ends_a_phase_and_begins_the_next)
{
    for (words level = WORDS("-O0", "-O2"); *level; level++) {
        json_t *process = trace_phases(WORDS("gcc", *level, "-fcf-protection"));

        assert_each_phase_ran_100_times(process);
        /* Where the compiler unrolls the loop, two collections share a hit as well. */
        uint64_t hits = number_at(process, "overhead.hits");

        cr_assert(hits == 400 || hits == 350, "%llu hits", (unsigned long long)hits);
    }
}

Test(sites, an_exported_function_may_have_other_callers_and_is_probed_inside)
{
    json_t *process = trace_phases(WORDS("gcc", "-O0", "-rdynamic"));

    assert_each_phase_ran_100_times(process);
    assert_count("hits", number_at(process, "overhead.hits"), 600);
}

Test(sites, list_reads_a_file_of_the_other_architecture)
{
    const char *library =
        build_fixture("libplacing.so",
                      WORDS("clang", "--target=aarch64-linux-gnu", "-fno-integrated-as", "-shared",
                            "-nostdlib", "tests/fixtures/arch/arm64/placing.S", "-o", BUILT));
    json_t *site = named_row(list_sites(WORDS("--phase=signs", library)), "sites", "signs");

    assert_count("probes", number_at(site, "probes"), 2);
    assert_count("single-stepped", number_at(site, "single_stepped"), 0);
}
