/* Processes that collect too often for the budget: the sampler, windows and own counts together. */
#include <inttypes.h>
#include <linux/bpf.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "support/serve.h"

SUITE(sampler);

#define PROFILE "--profile", "tests/fixtures/hurried.yaml"
#define ROUNDS UINT64_C(8)
/* The head start, and what a gate may spend on the spans that are open when it is shut. */
#define ALLOWANCE_NS (30 * NS_PER_MS)

static words hurried(uint64_t rounds, const char *sort)
{
    return words_join(WORDS(compile_fixture("hurried.c", WORDS("gcc", "-O1", "-g"))),
                      WORDS(format("%" PRIu64, rounds), sort));
}

/* As a user would write it, who knows of no count in the runtime. */
static const char *profile_without_count(void)
{
    const char *text = read_text("tests/fixtures/hurried.yaml");

    return scratch_write("plain.yaml", format("%.*s%s", (int)(strstr(text, "own_count:") - text),
                                              text, strstr(text, "probes:")));
}

static uint64_t estimate(json_t *process, const char *path, const char *kind, const char *field)
{
    return phase_sum_of_kind(process, path, kind, field);
}

static void assert_was_sampled(json_t *process, const char *kind)
{
    cr_assert(2 * estimate(process, "collect", kind, "count") <
                  estimate(process, "collect", kind, "estimated_count"),
              "probes saw most collections");
    cr_assert_str_eq(json_dumps(value_at(process, "missing"), 0), "[]");
    assert_count("dropped sightings", number_at(process, "lost.events"), 0);
}

static void check_long_pauses(struct way way, const char *sort)
{
    struct trace trace =
        trace_within("0.5", WORDS(PROFILE, "--link", usable_link(way)), hurried(ROUNDS, sort));

    assert_was_sampled(trace.process, "young");
    assert_count("young", collections_of_kind(trace.process, "young"),
                 number_at(trace.oracle, "young.count"));
    assert_count("full", collections_of_kind(trace.process, "full"), ROUNDS);
    assert_count("full pauses", estimate(trace.process, "collect", "full", "estimated_count"),
                 ROUNDS);
    for (words phase = WORDS("mark", "sweep"); *phase; phase++)
        assert_near(
            *phase,
            estimate(trace.process, format("collect/%s", *phase), "full", "estimated_self_ns"),
            number_at(trace.oracle, format("full.%s", *phase)), 0.2, 0);
    if (text_equal(way.link, "multi"))
        assert_nothing_lost(trace.process);
    if (text_equal(sort, "sleeping"))
        cr_assert_gt(number_at(trace.process, "pause_time.blocked_ns"), ROUNDS * 15 * NS_PER_MS);
}

TEST_ONE_WAY(sampler, long_pauses_all_have_their_phases_multi, check_long_pauses, false, "multi",
             "working")
TEST_ONE_WAY(sampler, long_pauses_all_have_their_phases_perf, check_long_pauses, false, "perf",
             "working")
TEST_ONE_WAY(sampler, a_pause_that_sleeps_is_seen_too, check_long_pauses, false, NULL, "sleeping")

Test(sampler, a_profile_without_a_count_gets_its_long_pauses_and_a_marked_estimate)
{
    struct trace trace =
        trace_within("0.5", WORDS("--profile", profile_without_count(), "--events"),
                     hurried(2 * ROUNDS, "working"));
    json_t *pause;
    size_t i, with_phases = 0;

    json_array_foreach(value_at(trace.process, "events.worst"), i, pause)
        with_phases += number_at(pause, "duration_ns") > 90 * NS_PER_MS &&
                       strstr(json_dumps(pause, 0), "collect/sweep");
    assert_count("long pauses", with_phases, 2 * ROUNDS);
    uint64_t truth = number_at(trace.oracle, "young.count"),
             error = number_at(trace.process, "estimated.collections_error");

    cr_assert(2 * number_at(trace.process, "estimated.collections") > truth / 2 &&
              error < 2 * truth);
    cr_assert_leq(fabs((double)number_at(trace.process, "collections.total") - (double)truth),
                  2 * (double)error);
    assert_contains(run_ok(GCTRACE("report", trace.file)), "Collections  about ");
}

Test(sampler, the_budget_is_a_cap_and_a_rare_site_keeps_its_probes)
{
    struct trace trace = trace_within("0.5", WORDS(PROFILE), hurried(2 * ROUNDS, "working"));

    assert_between("overhead", number_at(trace.process, "overhead.estimated_ns"), NS_PER_MS,
                   number_at(trace.process, "duration_ns") / 200 + ALLOWANCE_NS);
    assert_count("compactions", phase_sum(trace.process, "compact", "count"), 2 * ROUNDS);
}

/* Every fifth tick would find a burst, or none would. */
Test(sampler, a_program_in_step_with_the_tick_has_the_right_time_in_pauses)
{
    struct trace trace = trace_within("0.5", WORDS(PROFILE), hurried(3 * ROUNDS, "periodic"));

    assert_was_sampled(trace.process, "young");
    for (words phase = WORDS("mark", "sweep"); *phase; phase++) {
        const char *path = format("collect/%s", *phase);
        double ours = (double)estimate(trace.process, path, "young", "estimated_self_ns"),
               error = (double)estimate(trace.process, path, "young", "error_ns"),
               truth = (double)number_at(trace.oracle, format("young.%s", *phase));

        /* A span that loses its CPU in a window makes both the estimate and its error large. */
        cr_assert_leq(fabs(ours - truth), fmax(0.15 * truth, 2 * error), "%s: %g for %g", path,
                      ours, truth);
        cr_assert(ours > truth / 3 && ours < 3 * truth, "%s: %g for %g", path, ours, truth);
    }
}

Test(sampler, calls_are_counted_by_kind_and_a_long_collection_gets_a_share_of_time)
{
    struct trace trace =
        trace_within("5", WORDS(PROFILE, "--count"), hurried(2 * ROUNDS, "working"));
    json_t *visit = named_row(trace.process, "counters", "visit");

    cr_assert_lt(json_number_value(value_at(visit, "coverage")), 0.5);
    cr_assert_leq(fabs(json_number_value(value_at(visit, "by_kind.young")) - 20), 2, "%s",
                  json_dumps(visit, 0));
    cr_assert(json_is_null(json_object_get(value_at(visit, "by_kind"), "full")));
    assert_contains(run_ok(GCTRACE("report", trace.file)), "OF THEIR TIME");
}

Test(sampler, a_kernel_that_cannot_run_it_gets_windows_and_is_told_so)
{
    const char *shim = compile_fixture("older_kernel.c", WORDS("gcc", "-shared", "-fPIC")),
               *file = scratch_path("out.json");
    struct child *workload = workload_start(
        words_join(WORDS("env", format("LD_PRELOAD=%s", shim),
                         format("LACKING_HELPER=%d", BPF_FUNC_copy_from_user_task), gctrace_path(),
                         PROFILE, "--max-overhead", "0.5", "-o", file, "--"),
                   hurried(ROUNDS, "working")));
    json_t *oracle = workload_work(workload, 1);

    assert_status(child_finish(workload), 0);
    json_t *process = only_process(parse_json(read_text(file)));

    assert_contains(string_at(named_row(process, "missing", "the sampler"), "reason"), "windows");
    cr_assert(json_is_true(value_at(process, "estimated.may_miss_long_pauses")));
    assert_near("young", collections_of_kind(process, "young"), number_at(oracle, "young.count"),
                0.1, 0);
    assert_contains(run_ok(GCTRACE("report", file)), "max at least");
}

/* Prometheus takes any fall of a counter for a restart. */
static void assert_none_fell(const char *earlier, const char *later)
{
    for (words line = words_from_lines(earlier); *line; line++) {
        const char *value = strrchr(*line, ' '), *labels = strchr(*line, '{');

        if (**line == '#' || !labels ||
            !(strstr(*line, "_total{") || strstr(*line, "_duration_seconds_")))
            continue;
        const char *again = strstr(later, format("\n%.*s", (int)(value - *line + 1), *line));

        cr_assert(again && strtod(again + 1 + (value - *line), NULL) >= strtod(value, NULL), "%s",
                  *line);
    }
}

Test(sampler, the_agents_counters_only_rise_and_end_at_the_truth)
{
    struct child *workload = workload_start(hurried(ROUNDS, "working"));
    struct server server = serve_start(WORDS(PROFILE, "-p", format("%d", workload->pid)));
    serve_await_sum(server, "gctrace_targets", NULL, 1);
    words full = WORDS("kind=\"full\""), sweep = WORDS("kind=\"full\"", "phase=\"collect/sweep\"");

    child_nudge(workload);
    const char *metrics =
        serve_await_count(server, "gctrace_collections_total", WORDS("kind=\"young\""), 1);

    for (uint64_t deadline = deadline_from_now();
         !samples_count(metrics, "gctrace_collections_total", full) ||
         samples_sum(metrics, "gctrace_collections_total", full) < ROUNDS;) {
        const char *earlier = metrics;

        wait_a_moment(deadline, "the last round");
        assert_none_fell(earlier, metrics = serve_scrape(server));
    }
    json_t *oracle = parse_json(child_await_line(workload, workload->out, "{", 1));

    serve_await_sum(server, "gctrace_collections_total", WORDS("kind=\"young\""),
                    (double)number_at(oracle, "young.count"));
    metrics = serve_await_sum(server, "gctrace_phase_duration_seconds_count", sweep, ROUNDS);
    cr_assert_gt(samples_sum(metrics, "gctrace_estimated_total", WORDS("of=\"pauses\"")), 0);
    cr_assert_gt(samples_sum(metrics, "gctrace_phase_self_error_seconds", sweep), 0);
    assert_count("lower bounds", samples_count(metrics, "gctrace_lower_bound", NULL), 0);
}

Test(sampler, cpython_has_exact_counts_and_phases_in_each_full_collection)
{
    /* An emulated CPU takes long enough with far fewer. */
    const char *objects = getenv("GCTRACE_TEST_PATIENCE") ? "300000" : "2000000";
    struct trace trace = trace_within(
        "0.5", NULL,
        WORDS("/usr/bin/python3", "-S", "tests/fixtures/cpython_hurried.py", "5", objects));

    for (words kind = WORDS("gen0", "gen1", "gen2"); *kind; kind++)
        assert_count(*kind, collections_of_kind(trace.process, *kind),
                     number_at(trace.oracle, *kind));
    cr_assert(2 * estimate(trace.process, "collect", "gen0", "count") <
              number_at(trace.oracle, "gen0"));
    assert_near("full", estimate(trace.process, "collect", "gen2", "estimated_total_ns"),
                number_at(trace.oracle, "full_ns"), 0.15, 0);
    assert_count("with phases",
                 estimate(trace.process, "collect/move_unreachable", "gen2", "estimated_count"), 5);
}
