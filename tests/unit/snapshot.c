#include "base/units.h"
#include "unit/example.h"

TestSuite(snapshot, .fini = example_release);

Test(snapshot, a_row_is_found_again_and_null_is_a_kind_of_its_own)
{
    struct process_stats *process = example_process(1);
    example_span(process, "collect", NULL, 1);
    example_span(process, "collect", "gen0", 2);
    cr_assert_eq(example_span(process, "collect", NULL, 4)->spans.total_ns, 5);
    cr_assert_eq(process->phases.len, 2);
}

Test(snapshot, kinds_are_summed_over_causes_with_the_most_frequent_first)
{
    struct process_stats *process = example_busy_process();
    tally_vec kinds = process_kinds(&example.arena, process);
    cr_assert(kinds.len == 2 && kinds.at[0].count == 3 && kinds.at[1].count == 1);
    cr_assert_str_eq(kinds.at[0].name, "gen0");
    cr_assert_eq(process_collection_total(process), 4);
}

Test(snapshot, an_interval_holds_only_what_is_new_and_outlives_its_sources)
{
    example_busy_process();
    struct snapshot earlier = example, interval = {0};
    example = (struct snapshot){0};
    struct process_stats *process = example_busy_process();
    process->duration_ns = 20 * NS_PER_S;
    example_span(process, "collect", "gen0", 700);
    process_collections(&example.arena, process, "gen0", NULL)->count += 1;
    process->counters.at[0] =
        (struct counter_stats){"visit_reachable", 80005, 0.5, .lower_bound = true};
    process->lost[GCT_TOO_DEEP] += 2;
    example_process(7)->overhead.hits = 9;
    example.duration_ns = 20 * NS_PER_S;

    snapshot_since(&interval, &example, &earlier);
    cr_assert_eq(interval.started_unix_ns, earlier.started_unix_ns + 10 * NS_PER_S);
    snapshot_release(&earlier);
    example_release();
    example = interval;

    cr_assert(interval.is_interval && interval.duration_ns == 10 * NS_PER_S);
    cr_assert(interval.processes.len == 2 && interval.processes.at[1].overhead.hits == 9);
    process = &interval.processes.at[0];
    cr_assert(process->phases.len == 1 && process->phases.at[0].self_ns == 700);
    cr_assert_eq(process->phases.at[0].coverage, 1);
    cr_assert(process_collection_total(process) == 1 && !process->pauses.count &&
              !process->overhead.hits);
    cr_assert(process->lost[GCT_TOO_DEEP] == 2 && !process->lost[GCT_ABANDONED]);
    /* Armed for 2.5 s of the first 10, and for 10 s of all 20. */
    cr_assert_float_eq(process->counters.at[0].coverage, 0.75, 1e-9);
    cr_assert_eq(process->counters.at[0].count, 5);
    assert_has(render("table"), "10.0 s from 2026-01-01T12:00:10.1Z");
}

Test(snapshot, an_interval_holds_what_the_modes_gained_with_the_largest_first)
{
    example_add_modes(example_busy_process());
    struct snapshot earlier = example, interval = {0};
    example = (struct snapshot){0};
    struct process_stats *process = example_add_modes(example_busy_process());
    process->duration_ns = 20 * NS_PER_S;
    process->modes.hot_coverage = 0.75;
    example_span(process, "collect", "gen2", 700)->unarmed_ns += 300;
    process->distorted.collections += 2;
    histogram_observe(&example.arena, &process->distorted.pauses, 900);
    process->modes.allocations.at[0].grown_bytes += 8;
    vec_push(&example.arena, &process->modes.allocations,
             {"src/app.d", 13, "work", 1, 20, 32, .grown_bytes = 0});
    process->modes.types.at[0].freed_old += 6;
    process->modes.samples.at[2].count += 4;
    process->modes.stacks.at[1].count += 1;
    process->modes.stacks.at[1].weight += 50;

    snapshot_since(&interval, &example, &earlier);
    snapshot_release(&earlier);
    example_release();
    example = interval;

    process = &interval.processes.at[0];
    cr_assert_float_eq(process->modes.hot_coverage, 0.5, 1e-9);
    cr_assert_eq(process->phases.at[0].unarmed_ns, 300);
    cr_assert(process->distorted.collections == 2 && process->distorted.pauses.total_ns == 900);
    cr_assert(process->modes.allocations.len == 2 && process->modes.allocations.at[0].line == 13);
    cr_assert(process->modes.allocations.at[1].grown_bytes == 8 &&
              !process->modes.allocations.at[1].count);
    cr_assert(process->modes.types.at[0].freed_old == 6 && !process->modes.types.at[0].promoted);
    cr_assert(process->modes.samples.len == 1 && process->modes.samples.at[0].count == 4);
    cr_assert_str_eq(render("folded"), "main (app.d:31) 50\n");
    assert_has(render("json"), "\"push\"");
}

static void add_process(int pid, uint64_t started_unix_ns, uint64_t hits)
{
    struct process_stats *process = example_process(pid);
    process->labels.started_unix_ns = started_unix_ns;
    process->overhead.hits = hits;
}

Test(snapshot, an_interval_pairs_processes_by_pid_and_start_wherever_they_stand)
{
    add_process(1, 100, 1000);
    add_process(2, 200, 20);
    add_process(3, 300, 300);
    struct snapshot earlier = example, interval = {0};
    example = (struct snapshot){0};
    /* The first has gone, and the third has called exec. */
    add_process(2, 200, 25);
    add_process(3, 400, 7);
    add_process(3, 300, 301);

    snapshot_since(&interval, &example, &earlier);
    const struct process_stats *gains = interval.processes.at;
    cr_assert_eq(interval.processes.len, 3);
    cr_assert(gains[0].overhead.hits == 5 && gains[1].overhead.hits == 7 &&
              gains[2].overhead.hits == 1);
    snapshot_release(&earlier);
    snapshot_release(&interval);
}

Test(snapshot, a_sum_adds_rows_with_equal_keys_and_weighs_coverage_by_time)
{
    struct process_stats sum = {.labels.name = "group"};
    process_merge(&example.arena, &sum, example_add_modes(example_busy_process()));
    struct process_stats *second = example_add_modes(example_busy_process());
    second->duration_ns = 30 * NS_PER_S;
    second->has_pauses = false;
    second->counters.at[0].coverage = 0.75;
    second->gauges.at[0].value = 5;
    second->modes.samples.at[2].count = 1000;
    example_span(second, "compact", NULL, 1)->coverage = 0.5;
    process_merge(&example.arena, &sum, second);

    cr_assert_str_eq(sum.labels.name, "group");
    cr_assert(sum.has_pauses && sum.duration_ns == 40 * NS_PER_S &&
              sum.overhead.hits == 2 * 1540UL);
    cr_assert(process_collection_total(&sum) == 8 && sum.collections.len == 3);
    cr_assert(sum.gauges.len == 1 && sum.gauges.at[0].value == 5 && sum.gaps.len == 2);
    /* Armed for 2.5 s of the first 10, and for 22.5 s of the other 30. */
    cr_assert_float_eq(sum.counters.at[0].coverage, 0.625, 1e-9);
    cr_assert_float_eq(process_phase(&example.arena, &sum, "compact", NULL)->coverage, 0.5, 1e-9);
    cr_assert(sum.modes.samples.len == 3 && sum.modes.samples.at[0].count == 1010);
    cr_assert(sum.modes.stacks.len == 2 && sum.modes.stacks.at[0].weight == 200 * NS_PER_MS);
    cr_assert_eq(sum.modes.stacks.at[0].frames.len, 3);
}
