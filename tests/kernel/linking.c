/* The usual ways to link a program, and symbols that are awkward to probe. */
#include "support/trace.h"

SUITE(linking);

Test(linking, every_usual_linker_and_layout_gives_exact_counts)
{
    const words builds[] = {
        WORDS("gcc", "-O2", "-static"),
        WORDS("gcc", "-O2", "-static-pie"),
        WORDS("gcc", "-O2", "-flto", "-no-pie"),
        WORDS("gcc", "-O2", "-fno-plt", "-Wl,-z,now,-z,noseparate-code"),
        WORDS("gcc", "-Os", "-fno-asynchronous-unwind-tables"),
        WORDS("gcc", "-O2", "-fuse-ld=gold"),
        WORDS("gcc", "-O2", "-fuse-ld=mold", "-rdynamic"),
        WORDS("clang", "-O2", "-fuse-ld=lld", "-ffunction-sections", "-Wl,--gc-sections"),
    };

    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        json_t *process =
            trace_workload(BY_LAUNCH, WORDS("--phase=gc_collect", "--phase=gc_release"),
                           WORDS(compile_fixture("phases.c", builds[i]), "20"))
                .process;

        assert_count(builds[i][2], phase_sum(process, "gc_collect/gc_release", "count"), 20);
        assert_nothing_lost(process);
    }
}

static json_t *trace_symbols(words options)
{
    return trace_workload(BY_ATTACH, options,
                          WORDS(compile_fixture("symbols.c", WORDS("gcc", "-O1"))))
        .process;
}

Test(linking, a_symbol_without_a_size_is_timed)
{
    assert_count("sizeless",
                 phase_sum(trace_symbols(WORDS("--phase=sizeless")), "sizeless", "count"), 10);
}

Test(linking, an_ifunc_is_refused_by_name_and_its_implementation_is_timed)
{
    json_t *process = trace_symbols(WORDS("--phase=dispatched", "--phase=implementation"));

    assert_contains(string_at(named_row(process, "missing", "dispatched"), "reason"), "ifunc");
    assert_count("implementation", phase_sum(process, "implementation", "count"), 10);
}

Test(linking, a_usdt_argument_that_cannot_be_read_costs_only_the_probe_that_needs_it)
{
    const char *profile = scratch_write(
        "symbols.yaml", "name: symbols\ndetect: [{symbol: sizeless}]\nprobes:\n"
                        "  - {counter: odd, find: [{usdt: 'symbols:hit', value: arg1}]}\n"
                        "  - {counter: indexed, find: [{usdt: 'symbols:hit', value: arg2}]}\n");
    json_t *process = trace_symbols(WORDS("--profile", profile));

    assert_count("odd", number_at(named_row(process, "counters", "odd"), "count"), 5);
    assert_contains(string_at(named_row(process, "missing", "indexed"), "reason"),
                    "table(,%rdi,4)");
}
