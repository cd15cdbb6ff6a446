#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/units.h"
#include "unit/example.h"

TestSuite(table, .fini = example_release);

static struct style style;

/* The table with one space between words. Indentation stays. */
static const char *squeezed(void)
{
    char *text = render_styled(&example, "table", style), *end = text;
    bool indenting = true;
    for (const char *c = text; *c; c++) {
        indenting = *c == '\n' || (indenting && *c == ' ');
        if (*c != ' ' || indenting || c[1] != ' ')
            *end++ = *c;
    }
    *end = '\0';
    return text;
}

static void assert_shows(const char *part)
{
    const char *text = squeezed();
    assert_has(text, part);
}

Test(table, the_summary_gives_kinds_causes_and_the_share_of_time_paused)
{
    example_lossless_process();
    assert_shows("PID 4242 python3 app.py (cpython, traced for 10.0 s)\n");
    assert_shows("Collections 4: 3 gen0, 1 gen2\nCauses 2 explicit, 2 unknown\n");
    assert_shows("Pauses 4, taking 103 ms (1.0% of the time)");
    assert_shows("Not pauses concurrent at least 5.00 s\n");
    process_phase(&example.arena, example.processes.at, "collect/sweep", "gen2")->coverage = 1;
    assert_shows("Not pauses concurrent 5.00 s (50.0% of the time)\n");
}

Test(table, each_kind_has_a_tree_that_adds_up_and_the_largest_comes_first)
{
    example_lossless_process();
    assert_shows("collect (gen2) 1 100 ms 97.1% 100 ms 100 ms 100 ms\n"
                 "  mark 1 30.0 ms 29.1% 30.0 ms 30.0 ms 30.0 ms\n"
                 "  sweep * 1 60.0 ms 58.3% 60.0 ms 60.0 ms 60.0 ms\n"
                 "  (unexplained) 10.0 ms 9.7%\n"
                 "collect (gen0) 3 3.00 ms");
    assert_shows("scavenge [concurrent] 2 5.00 s");
    assert_shows("[concurrent] is not a pause");
}

Test(table, a_child_of_another_kind_goes_under_the_parent_that_held_it)
{
    struct process_stats *process = example_process(1);
    example_span(process, "safepoint", "old", 500);
    example_span(process, "safepoint", "young", 100)->self_ns = 0;
    example_span(process, "safepoint/copy", "young", 60);
    example_span(process, "safepoint/compact", "full", 40);
    assert_shows("  copy 1 60 ns 10.0% 60 ns 60 ns 60 ns\n  compact (full) 1 40 ns 6.7%");
}

Test(table, children_of_a_parent_without_a_row_are_shown)
{
    example_span(example_process(1), "main/collect/mark", NULL, 60);
    assert_shows("main [no completed span]\n  collect [no completed span]\n    mark 1 60 ns");
}

Test(table, a_long_name_at_depth_3_is_whole_beside_wide_numbers)
{
    struct process_stats *process = example_process(1);
    struct phase_stats *phase = example_span(process, "a/b/c/gc_mark_alive_from_roots", NULL, 1000);
    histogram_add_slot(&example.arena, &phase->spans, gct_slot_of(1000), 123456788);
    phase->role = GCT_ROLE_CONCURRENT;
    phase->coverage = 0.99999;
    assert_shows("      gc_mark_alive_from_roots 123,456,789 1.00 us");
    assert_shows("* [concurrent]");
    assert_shows("armed for 99.9% of the time");
}

Test(table, histogram_rows_include_their_upper_bound)
{
    struct process_stats *process = example_process(1);
    const uint64_t pauses[] = {600000000, NS_PER_S, NS_PER_S + 1, 100 * NS_PER_S};
    for (size_t i = 0; i < COUNT_OF(pauses); i++)
        histogram_observe(&example.arena, &process->pauses, pauses[i]);
    style.verbose = true;
    assert_shows("500 ms .. 1.00 s 2 |****************************************|\n");
    assert_shows("1.00 s .. 2.00 s 1 |******************** |\n");
    assert_shows("2.00 s .. 64.0 s 0 | |\n");
    assert_shows("64.0 s .. 128 s 1 |");
}

Test(table, not_measured_differs_from_none_seen)
{
    example_process(1)->has_pauses = false;
    assert_shows(
        "Collections none seen in 10.0 s, with the probes in place\nPauses not measured\n");
}

Test(table, doubts_and_costs_are_spelled_out)
{
    example_lossless_process();
    assert_shows("visit_reachable 80,000 - or more [armed for 25.0% of the time]\n");
    assert_shows("Missing subtract_refs, move_unreachable\n               inlined: install");
    assert_shows("Lost 1 span began and never ended");
    assert_shows("Overhead 1,540 probe hits, about 2.00 ms (<0.1% of the time)\n");
}

Test(table, a_row_that_may_be_all_probe_cost_has_no_figure)
{
    struct process_stats *process = example_process(1);
    struct phase_stats *root = example_span(process, "collect", NULL, 20000);
    root->spans.probe_ns = 6000;
    root->self_ns = 900;
    example_span(process, "collect/mark", NULL, 19000)->spans.probe_ns = 2000;
    example_span(process, "collect/empty", NULL, 100)->spans.probe_ns = 2000;
    process->overhead.hits = 4;
    process->overhead.estimated_ns = 8000;
    assert_shows("  mark 1 19.0 us 95.0%");
    assert_shows("  empty 1 ~\n");
    assert_shows("~ too short to tell from the probes' own cost\n");
    assert_shows("; 6.00 us of it was taken off the times");
    assert_lacks(render("html"), "100 ns");
    assert_has(render("json"), "\"below_probe_cost\": true");
}

Test(table, pauses_that_may_be_all_probe_cost_have_no_figure)
{
    struct process_stats *process = example_process(1);
    histogram_observe(&example.arena, &process->pauses, 300);
    process->pauses.probe_ns = 2000;
    assert_shows("Pauses 1, too short to tell from the probes' own cost, which is about 2.00 us");
    assert_lacks(render("table"), "300 ns");
}

Test(table, distorted_and_unarmed_time_is_set_apart)
{
    struct process_stats *process = example_add_modes(example_lossless_process());
    assert_shows("Distorted 1 collection slowed by hot probes, left out of");
    assert_shows(" 1 pause taking 700 ms");
    assert_shows(" 1 outermost phase taking 800 ms");
    assert_shows("  (not armed) 4.00 ms 3.9%\n  (unexplained) 6.00 ms 5.8%\n");
    process->pauses = (struct histogram){0};
    assert_shows("Pauses 1, not timed: hot probes distorted some collections\n");
}

Test(table, a_coverage_that_phases_share_is_given_once)
{
    struct process_stats *process = example_process(1);
    example_span(process, "collect", NULL, 100);
    example_span(process, "collect/mark", NULL, 60)->coverage = 0.5;
    struct phase_stats *sweep = example_span(process, "collect/sweep", NULL, 30);
    sweep->coverage = 0.5;
    assert_shows("collect 1 100 ns");
    assert_shows("  mark * 1 60 ns");
    const char *footnote = strstr(squeezed(), "armed for 50.0% of the time");
    cr_assert(footnote);
    assert_lacks(footnote + 1, "armed for 50.0%");
    process->has_covered = true;
    process->covered.by_phases = 3;
    process_collections(&example.arena, process, NULL, NULL)->count = 1000;
    assert_shows("armed throughout 0.3% of the collections");
}

Test(table, a_zero_under_partial_coverage_is_not_shown_as_a_count)
{
    struct process_stats *process = example_process(1);
    vec_push(&example.arena, &process->counters, {"exact", 0, 1, .lower_bound = false});
    assert_shows("exact 0 -\n");
    assert_lacks(squeezed(), "--max-overhead");
    vec_push(&example.arena, &process->counters, {"partial", 0, 0.5, .lower_bound = false});
    vec_push(&example.arena, &process->counters, {"off", 0, 0, .lower_bound = false});
    assert_shows("partial - - none seen [armed for 50.0% of the time]\noff - - none seen");
    const char *advice = strstr(squeezed(), "--max-overhead none");
    cr_assert(advice);
    assert_lacks(advice + 1, "--max-overhead");
}

Test(table, estimates_are_marked_and_have_their_errors)
{
    struct process_stats *process = example_sampled_process();
    assert_shows("Collections about 100: 100 gen0\nPauses about 100, taking about 100 ms (about "
                 "1.0% of the time)");
    assert_shows(
        "PHASE COUNT TOTAL +- OF PAUSES P50 P99 MAX\ncollect (gen0) ~100 ~100 ms 11.6 ms 100.0%");
    assert_shows(
        "visit 2,500 ~200 12 seen while armed\n  in gen0 ~20,000 ~200 12 ~50.0% ~2.50 us\n");
    assert_has(render("html"), "estimated, &plusmn; 11.6 ms");
    const char *metrics = render("prometheus");
    assert_has(metrics, "kind=\"gen0\",role=\"pause\"} 100\n");
    assert_has(metrics, "of=\"collections\"} 90\n");
    assert_has(render("json"), "\"estimated_self_ns\": 100000000");
    process->pause_kinds.at->spans.total_ns *= 100;
    assert_shows("in gen0 - - ~50.0% too long to count\n");
}

Test(table, each_mode_has_its_rows)
{
    struct process_stats *process = example_add_modes(example_lossless_process());
    assert_shows("visit_decref 10 2.50\n");
    assert_shows("work app.d:12 1,000 98.6 KiB 125 KiB 4.00 KiB\n");
    assert_shows("Int 10 400 B 4,000 2 0\n");
    assert_shows("Int 2.50 100 B 1,000 0.50 0\n");
    assert_shows("collect/mark 30 30.0 ms 37.5%\n  visit 20 20.0 ms 25.0%\n  push 10");
    assert_shows("stack 1 1 100 ms 97.1%\n  libgc.so+0x1234\n  work app.d:12\n");
    process->modes.hot_coverage = 0.5;
    assert_shows(
        "app+0x42 1 1 B 16 B 0 B\nCounted only for 50.0% of the time, so this is no ranking");
    assert_shows("Int 10 400 B 4,000 2 0\nCounted only for 50.0% of the time");
    assert_lacks(squeezed(), "TYPE, PER COLLECTION");
}

Test(table, rows_that_are_left_out_are_counted)
{
    struct process_stats *process = example_process(1);
    for (int i = 0; i < 40; i++) {
        vec_push(&example.arena, &process->modes.allocations, {.function = "f"});
        vec_push(&example.arena, &process->modes.types, {.name = "T", .promoted = 1});
        vec_push(&example.arena, &process->modes.samples, {.path = "mark", .function = "f"});
        vec_push(&example.arena, &process->modes.stacks, {.count = 1});
    }
    assert_shows("and 25 more lines in the recording\n");
    assert_shows("and 25 more types in the recording\n");
    assert_shows("and 35 more functions in the recording\n");
    assert_shows("and 35 more stacks in the recording\n");
}

Test(table, no_line_is_wider_than_100_columns)
{
    const char *pieces[] = {"x", "漢", "a b", "\033\xff"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        const char *text = "";
        for (unsigned length = 0; length < 128; length++) {
            if (length % 7 == i)
                example_uniform_process(text, length < 64 ? UINT64_MAX >> length : length - 64);
            text = arena_printf(&example.arena, "%s%s", text, pieces[i]);
        }
    }
    cr_assert(setlocale(LC_CTYPE, "C.UTF-8"));
    for (int interval = 0; interval < 2; interval++) {
        example.is_interval = interval;
        for (char *rest = render("table"), *line; (line = strsep(&rest, "\n"));) {
            wchar_t wide[200];
            size_t length = mbstowcs(wide, line, COUNT_OF(wide));
            cr_assert(length < COUNT_OF(wide), "%s", line);
            int width = wcswidth(wide, length);
            cr_assert(width >= 0 && width <= 100, "%s", line);
        }
    }
}

Test(table, color_adds_only_escape_sequences)
{
    example_lossless_process();
    char *colored = render_styled(&example, "table", (struct style){.color = true}), *end = colored;
    assert_has(colored, "\033[1m");
    for (const char *c = colored; *c; c++) {
        if (*c == '\033')
            c = strchrnul(c, 'm');
        else
            *end++ = *c;
    }
    *end = '\0';
    cr_assert_str_eq(colored, render("table"));
}

Test(table, small_phases_are_folded_so_that_the_rest_adds_up)
{
    struct process_stats *process = example_process(1);
    example_span(process, "collect", NULL, 10000)->self_ns = 0;
    example_span(process, "collect/large", NULL, 9500);
    for (int i = 0; i < 50; i++)
        example_span(process, arena_printf(&example.arena, "collect/small%d", i), NULL, 10);
    assert_shows("9.50 us\n  (50 smaller phases) 500 ns 5.0%\n");
    style.verbose = true;
    assert_shows("  small49 1 10 ns");
}

Test(table, a_long_command_keeps_both_ends)
{
    example_process(1)->labels.command = "/srv/shop/venv/bin/python3 /srv/shop/venv/bin/gunicorn "
                                         "--workers 4 --bind :8000 --timeout 30 --preload app:app";
    assert_shows("PID 1 python3 gunicorn --workers");
    assert_shows(" app:app (cpython");
}
