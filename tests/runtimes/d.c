#include "support/trace.h"

SUITE(d);

#define LDC_STATIC WORDS("ldc2", "-O", "--singleobj", "--link-defaultlib-shared=false")
#define LDC_SHARED WORDS("ldc2", "-O", "--singleobj", "--link-defaultlib-shared=true")
#define GDC_STATIC WORDS("gdc", "-O2", "-static-libphobos")
#define GDC_SHARED WORDS("gdc", "-O2", "-shared-libphobos")

static void check_churn(struct way way, words compiler)
{
    struct trace trace = trace_workload(way, NULL, WORDS(compile_fixture("churn.d", compiler)));

    assert_agrees_with_runtime(trace, "d", "fullcollect");
    uint64_t collections = number_at(trace.process, "collections.total");

    for (words name = WORDS("stop_the_world", "mark", "start_the_world", "sweep"); *name; name++)
        assert_count(*name, phase_sum(trace.process, format("fullcollect/%s", *name), "count"),
                     collections);
    assert_count("pauses", number_at(trace.process, "pauses.count"), collections);
    assert_near("pauses", pauses_clocked_ns(trace.process),
                number_at(trace.oracle, "pause_ns") +
                    (way.launch ? number_at(trace.oracle, "before_pause_ns") : 0),
                0.10, 0);
}

TEST_EVERY_WAY(d, ldc_static_agrees_with_profile_stats, check_churn, LDC_STATIC)
TEST_EVERY_WAY(d, ldc_shared_agrees_with_profile_stats, check_churn, LDC_SHARED)
TEST_EVERY_WAY(d, gdc_static_agrees_with_profile_stats, check_churn, GDC_STATIC)
TEST_EVERY_WAY(d, gdc_shared_agrees_with_profile_stats, check_churn, GDC_SHARED)

static void check_stripped(words compiler)
{
    const char *program = scratch_copy(compile_fixture("churn.d", compiler), "churn");

    run_ok(WORDS("strip", program));
    struct outcome listed = run(GCTRACE("list", program));

    if (listed.status == 0) {
        struct trace trace = trace_workload(BY_ATTACH, NULL, WORDS(program));

        assert_count("collections", number_at(trace.process, "collections.total"),
                     number_at(trace.oracle, "collections"));
    } else {
        const char *said = format("%s%s", listed.out, listed.err);

        assert_status(listed, 1);
        assert_contains(said, "fullcollect");
        assert_contains(said, "strip");
    }
}

Test(d, stripped_static_ldc_gives_collections_or_says_why_not)
{
    check_stripped(LDC_STATIC);
}

Test(d, stripped_static_gdc_gives_collections_or_says_why_not)
{
    check_stripped(GDC_STATIC);
}
