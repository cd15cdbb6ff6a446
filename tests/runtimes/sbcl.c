#include <stdlib.h>
#include <string.h>

#include "runtimes/collectors.h"

SUITE(sbcl);

static struct trace trace_and_count(int release)
{
    struct trace trace =
        trace_collector("sbcl", in_debian(release, WORDS("sbcl", "--script", "churn.lisp")));

    assert_counts_as(trace, "stop_the_world/collect_garbage");
    assert_count("pauses", number_at(trace.process, "pauses.count"),
                 number_at(trace.oracle, "collections"));
    assert_count("full collections", collections_of_kind(trace.process, "gen5"), 1);
    cr_assert(collections_of_kind(trace.process, "gen0") > 0);
    return trace;
}

static void check(int release)
{
    struct trace trace = trace_and_count(release);

    assert_times_as(trace, "stop_the_world/collect_garbage");
    assert_explained(trace.process, "stop_the_world", 0.5, WORDS("/scavenge"));
    assert_count("the limit", number_at(trace.process, "heap.limit_bytes"),
                 number_at(trace.oracle, "limit"));
    assert_near("the heap", number_at(trace.process, "heap.live_bytes"),
                number_at(trace.oracle, "used"), 0.01, 0);
}

Test(sbcl, counts_equal_its_own)
{
    trace_and_count(12);
}

TEST_BOTH_DEBIANS(sbcl, agrees_with_its_own_figures, check)

/* The next block of code in that language, which *text then follows. */
static const char *next_block(const char **text, const char *language)
{
    const char *start = strstr(*text, format("```%s\n", language));

    cr_assert(start);
    start = strchr(start, '\n') + 1;
    *text = strstr(start, "```");
    return format("%.*s", (int)(*text - start), start);
}

Test(sbcl, each_profile_of_the_walk_through_agrees_with_its_program)
{
    const char *text = strstr(read_text("docs/profiles.md"), "## From nothing to a profile");
    words command = in_debian(12, WORDS("sbcl", "--script", "walk.lisp"));
    const char *file = scratch_path("out.json");
    json_t *process = NULL;

    scratch_write("work/walk.lisp", next_block(&text, "lisp"));
    for (int step = 0; step < 2; step++) {
        const char *profile = scratch_write("sbcl.yaml", next_block(&text, "yaml"));
        const char *out = run_ok(words_join(
            GCTRACE("--profile", profile, "--max-overhead", "none", "-o", file, "--"), command));

        process = only_process(parse_json(read_text(file)));
        assert_near("CPU time", number_at(process, "pause_time.on_cpu_ns"),
                    strtoull(out, NULL, 10) * 1000000, 0.10, 0);
        assert_nothing_lost(process);
    }
    assert_count("full collections", collections_of_kind(process, "gen5"), 1);
}
