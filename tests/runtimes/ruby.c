#include "support/trace.h"

SUITE(ruby);

/* That of Debian 12, which has USDT probes. */
#define DEBIAN                                                                            \
    WORDS("env", format("LD_LIBRARY_PATH=%s", cached("debian12-ruby/" DEBIAN_LIBRARIES)), \
          cached("debian12-ruby/usr/bin/ruby3.1"))
#define CONDA WORDS(cached("ruby4/bin/ruby"))
#define MS 1000000

static struct trace trace_churn(struct way way, words ruby, const char *mode)
{
    const char *built = compile_fixture("ruby_pauses.c", WORDS("cc", "-O2", "-shared", "-fPIC"));
    const char *extension = scratch_copy(built, "ruby_pauses.so");

    words arguments = WORDS("--disable-gems", "tests/fixtures/ruby_churn.rb", extension, mode);

    return trace_workload(way, NULL, words_join(ruby, arguments));
}

static void assert_totals_agree(struct trace trace)
{
    uint64_t paused_ns = pauses_clocked_ns(trace.process);
    uint64_t collections = number_at(trace.oracle, "collections");

    cr_assert_str_eq(string_at(trace.process, "runtime"), "ruby");
    cr_assert(number_at(trace.oracle, "pauses") > collections, "the workload was not incremental");
    assert_count("collections", number_at(trace.process, "collections.total"), collections);
    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "pauses"));
    assert_near("pauses", paused_ns, number_at(trace.oracle, "pause_ns"), 0.10, 0);
    assert_nothing_lost(trace.process);
}

static void assert_pauses_agree(struct trace trace)
{
    uint64_t mark_ns = phase_clocked_ns(trace.process, "/mark");
    uint64_t sweep_ns = phase_clocked_ns(trace.process, "/sweep");

    assert_totals_agree(trace);
    assert_near("mark and sweep", mark_ns + sweep_ns, number_at(trace.oracle, "pause_ns"), 0.10, 0);
}

static void assert_kinds_agree(struct trace trace)
{
    json_t *by_kind = value_at(trace.process, "collections.by_kind");

    for (words kind = WORDS("minor", "major"); *kind; kind++)
        assert_count(*kind, number_at(by_kind, *kind), number_at(trace.oracle, *kind));
}

static void check_debian(const char *mode)
{
    struct trace trace = trace_churn(BY_ATTACH, DEBIAN, mode);

    assert_pauses_agree(trace);
    cr_assert(phase_sum(trace.process, "pause/mark", "count") >
                  number_at(trace.oracle, "collections"),
              "the steps of incremental marking were not seen");
    /* Most of the workload's heap survives, so it is marking that costs. */
    cr_assert(phase_clocked_ns(trace.process, "pause/mark") >
              phase_clocked_ns(trace.process, "pause/sweep"));
}

/* Ruby's figure is CPU time, so the phase may also hold all that the pauses spent off the CPU. */
static void assert_phase_agrees(struct trace trace, const char *phase, const char *figure)
{
    uint64_t cpu_ns = number_at(trace.oracle, figure) * MS;
    uint64_t all_ns = number_at(trace.oracle, "pause_ns");
    uint64_t all_cpu_ns = number_at(trace.oracle, "cpu_ns");
    uint64_t waited_ns = all_ns > all_cpu_ns ? all_ns - all_cpu_ns : 0;

    assert_between(phase, phase_clocked_ns(trace.process, phase), cpu_ns * 7 / 10,
                   (cpu_ns * 11 / 10) + waited_ns + MS);
}

static void check_conda(const char *mode)
{
    struct trace trace = trace_churn(BY_ATTACH, CONDA, mode);

    assert_pauses_agree(trace);
    assert_kinds_agree(trace);
    assert_phase_agrees(trace, "/mark", "marking_time");
    assert_phase_agrees(trace, "/sweep", "sweeping_time");
}

Test(ruby, stripped_debian_build_shows_every_pause)
{
    check_debian("plain");
}

Test(ruby, stripped_debian_build_shows_every_pause_in_fibers)
{
    check_debian("fibers");
}

Test(ruby, build_with_symbols_shows_every_pause_and_kind)
{
    check_conda("plain");
}

Test(ruby, build_with_symbols_shows_every_pause_and_kind_in_fibers)
{
    check_conda("fibers");
}

static void check_midway(words ruby)
{
    struct trace trace = trace_churn(BY_ATTACH, ruby, "midway");

    cr_assert_str_eq(string_at(trace.oracle, "state"), "marking");
    assert_pauses_agree(trace);
}

Test(ruby, attaching_to_debian_build_while_it_marks_counts_only_later_pauses)
{
    check_midway(DEBIAN);
}

Test(ruby, attaching_to_build_with_symbols_while_it_marks_counts_only_later_pauses)
{
    check_midway(CONDA);
}

static void check_launch(words ruby)
{
    struct trace trace = trace_churn(BY_LAUNCH, ruby, "plain");

    assert_count("collections", number_at(trace.process, "collections.total"),
                 number_at(trace.oracle, "before") + number_at(trace.oracle, "collections"));
    assert_nothing_lost(trace.process);
}

Test(ruby, launching_debian_build_counts_collections_from_the_first)
{
    check_launch(WORDS("/usr/bin/ruby"));
}

Test(ruby, launching_build_with_symbols_counts_collections_from_the_first)
{
    check_launch(CONDA);
}

static void check_release(struct way way, const char *ruby)
{
    struct trace trace = trace_churn(way, WORDS(ruby), "plain");

    assert_totals_agree(trace);
    assert_kinds_agree(trace);
}

TEST_ONE_WAY(ruby, release_32_shows_every_pause_and_kind, check_release, false, NULL,
             cached("ruby32/bin/ruby"))
TEST_ONE_WAY(ruby, release_27_shows_every_pause_and_kind, check_release, false, NULL,
             cached("ruby27/bin/ruby"))

Test(ruby, stripped_33_shows_every_pause_and_says_that_kinds_are_missing)
{
    struct trace trace =
        trace_churn(BY_ATTACH, unpacked_command("debian13-ruby", "ruby3.3"), "plain");

    assert_totals_agree(trace);
    for (words kind = WORDS("minor", "major"); *kind; kind++)
        cr_assert_str_not_empty(string_at(named_row(trace.process, "missing", *kind), "reason"));
}
