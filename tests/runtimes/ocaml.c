#include "runtimes/collectors.h"

SUITE(ocaml);

static struct trace trace_ocaml(int release, words command)
{
    struct trace trace = trace_collector("ocaml", in_debian(release, command));

    for (words kind = WORDS("minor", "major"); *kind; kind++) {
        cr_assert(number_at(trace.oracle, *kind) > 3);
        assert_count(*kind, collections_of_kind(trace.process, *kind),
                     number_at(trace.oracle, *kind));
    }
    return trace;
}

static struct trace trace_four(const char *compiler, const char *library)
{
    run_ok(in_debian(12, WORDS(compiler, library, "churn.ml", "four.ml", "-o", "churn")));
    return trace_ocaml(12, WORDS("./churn"));
}

Test(ocaml, counts_equal_quick_stat)
{
    trace_four("ocamlopt", "unix.cmxa");
}

static void check_four(struct way way, const char *compiler, const char *library)
{
    (void)way;
    struct trace trace = trace_four(compiler, library);

    assert_near("finishing", phase_clocked_ns(trace.process, "finish_major_cycle"),
                number_at(trace.oracle, "finishing_ns"), 0.10, 0);
    assert_explained(trace.process, "major_slice", 0.8,
                     WORDS("major_slice/mark_slice", "major_slice/sweep_slice"));
    assert_explained(trace.process, "minor", 0.8,
                     WORDS("minor/oldify_local_roots", "minor/oldify_mopup"));
}

TEST_ONE_WAY(ocaml, native_4_agrees_with_quick_stat, check_four, false, NULL, "ocamlopt",
             "unix.cmxa")
TEST_ONE_WAY(ocaml, stripped_bytecode_4_agrees_with_quick_stat, check_four, false, NULL, "ocamlc",
             "unix.cma")

static json_t *trace_five(const char *compiler, const char *suffix)
{
    run_ok(in_debian(13, WORDS(compiler, "-I", "+unix", "-I", "+runtime_events",
                               format("unix.%s", suffix), format("runtime_events.%s", suffix),
                               "churn.ml", "five.ml", "-o", "churn")));
    struct trace trace =
        trace_ocaml(13, WORDS("OCAML_RUNTIME_EVENTS_START=1", "OCAMLRUNPARAM=e=20", "./churn"));

    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "stops"));
    assert_near("pauses", pauses_clocked_ns(trace.process), number_at(trace.oracle, "stopped_ns"),
                0.10, 0);
    for (words phase = WORDS("mark", "sweep"); *phase; phase++)
        assert_near(*phase, phase_clocked_ns(trace.process, format("/%s", *phase)),
                    number_at(trace.oracle, format("%s_ns", *phase)), 0.10, 0);
    return trace.process;
}

Test(ocaml, two_domains_of_5_agree_with_runtime_events)
{
    json_t *process = trace_five("ocamlopt", "cmxa");

    cr_assert(phase_sum(process, "/time_to_stop", "count") > 0);
}

Test(ocaml, stripped_bytecode_5_agrees_with_runtime_events)
{
    trace_five("ocamlc", "cma");
}

static void check_sampled(int release)
{
    run_ok(in_debian(release, WORDS("ocamlopt", "hurried.ml", "-o", "hurried")));
    struct trace trace = trace_within("0.5", NULL, in_debian(release, WORDS("./hurried")));
    uint64_t minor = number_at(trace.oracle, "minor");

    assert_count("minor", collections_of_kind(trace.process, "minor"), minor);
    cr_assert_lt(phase_sum(trace.process, "/minor", "count"), minor / 2);
}

Test(ocaml, counts_equal_quick_stat_while_it_is_sampled)
{
    check_sampled(12);
}

Test(ocaml, release_5_has_exact_counts_while_it_is_sampled)
{
    check_sampled(13);
}
