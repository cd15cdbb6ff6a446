#include "base/units.h"
#include "unit/example.h"

#define LABELS "{runtime=\"cpython\",process=\"python3\",pid=\"4242\""

TestSuite(prometheus, .fini = example_release);

Test(prometheus, series_carry_their_labels_and_are_in_seconds)
{
    example_busy_process();
    const char *text = render("prometheus");
    assert_has(text, "# TYPE gctrace_pause_duration_seconds histogram\n");
    assert_has(text, "gctrace_pause_duration_seconds_sum" LABELS "} 0.103\n");
    assert_has(text, "gctrace_collections_total" LABELS ",kind=\"gen2\",cause=\"explicit\"} 1\n");
    assert_has(text, "gctrace_phase_self_seconds_total" LABELS
                     ",phase=\"collect\",kind=\"gen2\",role=\"pause\"} 0.01\n");
    assert_has(text, "gctrace_calls_total" LABELS ",site=\"visit_reachable\"} 80000\n");
    assert_has(text, "gctrace_missing_site" LABELS ",site=\"subtract_refs\"} 1\n");
    assert_has(text, "gctrace_lost_total" LABELS ",reason=\"too_deep\"} 3\n");
    assert_has(text, "gctrace_overhead_seconds_total" LABELS "} 0.002\n");
}

Test(prometheus, distorted_pauses_are_counted_outside_the_histogram)
{
    example_add_modes(example_busy_process());
    const char *text = render("prometheus");
    assert_has(text, "gctrace_distorted_collections_total" LABELS "} 1\n");
    assert_has(text, "gctrace_distorted_pause_seconds_total" LABELS "} 0.7\n");
    assert_has(text, "gctrace_pause_duration_seconds_sum" LABELS "} 0.103\n");
}

Test(prometheus, buckets_are_cumulative_and_include_their_bound)
{
    struct process_stats *process = example_process(4242);
    const uint64_t pauses[] = {3814, 3815, NS_PER_S, NS_PER_S + 1, 17 * NS_PER_S};
    for (size_t i = 0; i < COUNT_OF(pauses); i++)
        histogram_observe(&example.arena, &process->pauses, pauses[i]);
    const char *text = render("prometheus");
    assert_has(text, "le=\"3.814697265625e-06\"} 1\n");
    assert_has(text, "le=\"0.25\"} 2\n");
    assert_has(text, "le=\"1\"} 3\n");
    assert_has(text, "le=\"16\"} 4\n");
    assert_has(text, "le=\"+Inf\"} 5\n");
}

Test(prometheus, a_pid_that_appears_twice_has_one_series_with_the_sum)
{
    example_busy_process();
    example_busy_process();
    char *text = render("prometheus");
    assert_has(text, "gctrace_pause_duration_seconds_count" LABELS "} 8\n");
    assert_has(text, "gctrace_probe_hits_total" LABELS "} 3080\n");
    assert_has(text, "site=\"subtract_refs\"} 1\n");
    for (char *line; (line = strsep(&text, "\n")) && text;) {
        const char *series = arena_strndup(&example.arena, line, strcspn(line, "}") + 1);
        cr_assert(!strstr(text, series), "%s", series);
    }
}

Test(prometheus, none_is_zero_and_not_measured_is_no_series)
{
    struct process_stats *process = example_process(4242);
    assert_has(render("prometheus"), "gctrace_collections_total" LABELS "} 0\n");
    process->has_collections = process->has_pauses = false;
    assert_lacks(render("prometheus"), "gctrace_collections");
    assert_lacks(render("prometheus"), "gctrace_pause");
}

Test(prometheus, a_label_cannot_break_out_of_its_quotes)
{
    example_process(1)->labels.name = "a\"\\\n\xffé";
    assert_has(render("prometheus"), "process=\"a\\\"\\\\\\\\x0a\\\\xffé\",");
}
