#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "compare/build.h"
#include "compare/statistics.h"
#include "report/diff.h"
#include "unit/example.h"

static struct run_set before = {.label = "old"}, after = {.label = "new"};
static struct comparison result;
static uint64_t seed = 1;

static void release(void)
{
    run_set_release(&before);
    run_set_release(&after);
    comparison_release(&result);
    example_release();
    before.label = "old";
    after.label = "new";
}

TestSuite(comparison, .fini = release);

#define VALUES(...) (&(double_vec){(double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})), 0})

static double uniform(void)
{
    return ((double)(next_random(&seed) % 1000003) + 0.5) / 1000003;
}

/* Log-normal, with a median of 1. */
static double noise(double sigma)
{
    double radius = sqrt(-2 * log(uniform()));
    return exp(sigma * radius * cos(2 * M_PI * uniform()));
}

static struct phase_stats *add_phase(struct process_stats *process, const char *path,
                                     uint64_t count, double ns)
{
    struct phase_stats *phase = process_phase(&example.arena, process, path, NULL);
    phase->spans.count = count;
    phase->self_ns = phase->spans.total_ns = (uint64_t)ns;
    return phase;
}

static void finish_run(struct run_set *set)
{
    example.duration_ns = 1000000000;
    run_set_add(set, &example);
    example_release();
}

static const struct comparison_row *row_of(const char *name)
{
    if (!result.rows.len)
        comparison_build(&result, &before, &after);
    vec_each(row, &result.rows)
        if (text_equal(row->name, name))
            return row;
    cr_assert_fail("no row for %s", name);
    return NULL;
}

/* Twelve runs with 1% of noise; `spoil` may change each before it is added. */
static void add_runs(struct run_set *set, const char *path, uint64_t count, double ns,
                     void (*spoil)(struct process_stats *))
{
    for (int i = 0; i < 12; i++) {
        struct process_stats *process = example_process(1);
        add_phase(process, path, count, ns * noise(0.01));
        if (spoil)
            spoil(process);
        finish_run(set);
    }
}

static const char *written(diff_writer *write)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write(out, &result, &(struct style){0});
    fclose(out);
    const char *copy = arena_strdup(&result.arena, text);
    free(text);
    return copy;
}

Test(comparison, critical_values_equal_the_printed_tables)
{
    cr_assert_float_eq(student_critical(0.05, 1), 12.706, 0.001);
    cr_assert_float_eq(student_critical(0.05, 10), 2.228, 0.001);
    cr_assert_float_eq(student_critical(0.001, 22), 3.792, 0.001);
    cr_assert_float_eq(student_critical(0.5, 5), 0.727, 0.001);
    cr_assert_float_eq(student_critical(0.05, 1000), 1.962, 0.001);
    cr_assert_float_eq(student_tails(0, 7), 1, 1e-12);
}

/*
 * Student's sleep data, times 10 and plus 16; R's t.test gives p = 0.07939 and -0.2055 to 3.3655.
 */
Test(comparison, welchs_test_equals_the_textbook_example)
{
    struct estimate estimate =
        estimate_change(VALUES(23, 0, 14, 4, 15, 50, 53, 24, 16, 36),
                        VALUES(35, 24, 27, 17, 15, 60, 71, 32, 62, 50), 0.95);
    cr_assert_float_eq(estimate.p_value, 0.07939, 1e-5);
    cr_assert_float_eq(estimate.low, -2.055 / 23.5, 1e-4);
    cr_assert_float_eq(estimate.high, 33.655 / 23.5, 1e-4);
}

Test(comparison, holm_multiplies_by_the_remaining_tests_and_keeps_the_order)
{
    double a = 0.04, b = 0.01, c = 0.03;
    holm_adjust((double *[]){&a, &b, &c}, 3);
    cr_assert_float_eq(b, 0.03, 1e-12);
    cr_assert_float_eq(c, 0.06, 1e-12);
    cr_assert_float_eq(a, 0.06, 1e-12);
}

Test(comparison, two_repeated_counts_that_differ_by_one_prove_nothing)
{
    cr_assert_gt(estimate_change(VALUES(5, 5), VALUES(6, 6), 0.95).p_value, 0.05);
}

Test(comparison, at_most_5_percent_of_comparisons_between_equal_sides_flag_anything)
{
    static const char *const paths[] = {"a", "b", "c", "d", "e", "f"};
    unsigned trials = 400, flagged = 0;
    for (unsigned trial = 0; trial < trials; trial++) {
        for (int run = 0; run < 24; run++) {
            struct process_stats *process = example_process(1);
            double machine = noise(0.1);
            for (size_t i = 0; i < COUNT_OF(paths); i++) {
                uint64_t count = (uint64_t)(50 * noise(0.1));
                add_phase(process, paths[i], count, (double)count * 1e6 * machine * noise(0.2));
            }
            finish_run(run % 2 ? &before : &after);
        }
        comparison_build(&result, &before, &after);
        bool any = result.regressions.count || result.improvements.count;
        vec_each(row, &result.rows)
            any |= row->driver != DRIVER_UNKNOWN;
        flagged += any;
        release();
    }
    cr_assert_leq(flagged, trials / 20, "%u of %u", flagged, trials);
}

Test(comparison, intervals_cover_the_true_change_95_percent_of_the_time)
{
    unsigned trials = 10000, covered = 0;
    for (unsigned trial = 0; trial < trials; trial++) {
        double a[12], b[6];
        for (size_t i = 0; i < COUNT_OF(a); i++)
            a[i] = 1e6 * noise(0.1);
        for (size_t i = 0; i < COUNT_OF(b); i++)
            b[i] = 1.08e6 * noise(0.2);
        struct estimate estimate = estimate_change(&(double_vec){a, COUNT_OF(a), 0},
                                                   &(double_vec){b, COUNT_OF(b), 0}, 0.95);
        covered += estimate.low <= 0.08 && 0.08 <= estimate.high;
    }
    cr_assert_float_eq((double)covered / trials, 0.95, 0.015, "%u of %u", covered, trials);
}

Test(comparison, a_slower_child_comes_before_its_parent)
{
    for (int run = 0; run < 24; run++) {
        struct process_stats *process = example_process(1);
        double mark = (run % 2 ? 1.2e8 : 1e8) * noise(0.01), own = 1e8 * noise(0.01);
        add_phase(process, "gc", 10, mark + own)->self_ns = (uint64_t)own;
        add_phase(process, "gc/mark", 10, mark);
        finish_run(run % 2 ? &after : &before);
    }
    cr_assert(row_of("gc/mark") < row_of("gc"));
    cr_assert_eq(row_of("gc/mark")->driver, DRIVER_EACH);
    cr_assert_eq(row_of("wall time")->total.verdict, VERDICT_SAME);
    cr_assert_eq(result.regressions.count, 2);
    cr_assert_float_eq(result.regressions.mean, 0.15, 0.02);
    cr_assert_eq(comparison_worst_above(&result, 0.05), row_of("gc/mark"));
    cr_assert_null(comparison_worst_above(&result, 0.25));
}

Test(comparison, more_collections_are_told_apart_from_slower_ones)
{
    add_runs(&before, "gc", 10, 1e8, NULL);
    add_runs(&after, "gc", 20, 2e8, NULL);
    cr_assert_eq(row_of("gc")->driver, DRIVER_COUNT);
    cr_assert_eq(row_of("gc")->each.verdict, VERDICT_SAME);
    assert_has(written(diff_write_table), "more often: 10 -> 20");
}

Test(comparison, a_phase_on_one_side_only_is_shown_as_such_and_its_name_is_escaped)
{
    add_runs(&before, "gc", 10, 1e8, NULL);
    add_runs(&after, "<b>|\033", 10, 1e8, NULL);
    cr_assert_eq(row_of("gc")->total.verdict, VERDICT_ONLY_BEFORE);
    cr_assert_eq(row_of("<b>|\033")->total.verdict, VERDICT_ONLY_AFTER);
    assert_has(written(diff_write_json), "\"only\": \"after\"");
    assert_has(written(diff_write_markdown), "\\<b\\>\\|\\\\x1b");
    assert_lacks(written(diff_write_table), "\033");
}

static void disarm(struct process_stats *process)
{
    process->phases.at[0].coverage = 0.5;
}

static void distort(struct process_stats *process)
{
    process->distorted.collections = 1;
}

static void lose_site(struct process_stats *process)
{
    process->phases.len = 0;
    process_add_gap(&example.arena, process, "gc", "no symbol", 0);
}

Test(comparison, incomplete_figures_get_no_verdict)
{
    void (*const spoilers[])(struct process_stats *) = {disarm, distort, lose_site};
    for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
        add_runs(&before, "gc", 10, 1e8, NULL);
        add_runs(&after, "gc", 5, 5e7, spoilers[i]);
        cr_assert_eq(row_of("gc")->total.verdict, VERDICT_INCONCLUSIVE, "%zu", i);
        cr_assert_eq(row_of("gc")->driver, DRIVER_UNKNOWN);
        assert_has(written(diff_write_table), "no verdict");
        release();
    }
}

static void take_off_10_ms(struct process_stats *process)
{
    process->phases.at[0].spans.probe_ns = 10000000;
}

static void take_off_50_ms(struct process_stats *process)
{
    process->phases.at[0].spans.probe_ns = 50000000;
}

/* As in a recording of a release that took nothing off. */
static void leave_in_50_ms(struct process_stats *process)
{
    process->overhead.estimated_ns = 50000000;
}

Test(comparison, a_change_in_the_probes_cost_is_not_a_change_in_a_phase)
{
    const struct {
        void (*before)(struct process_stats *), (*after)(struct process_stats *);
        double after_ns;
        enum verdict verdict;
    } cases[] = {
        {take_off_10_ms, take_off_10_ms, 1.15e8, VERDICT_SLOWER},
        {take_off_10_ms, take_off_50_ms, 1.15e8, VERDICT_INCONCLUSIVE},
        {take_off_50_ms, take_off_10_ms, 0.85e8, VERDICT_INCONCLUSIVE},
        {take_off_10_ms, take_off_50_ms, 1.5e8, VERDICT_SLOWER},
        {leave_in_50_ms, take_off_50_ms, 0.5e8, VERDICT_INCONCLUSIVE},
        {leave_in_50_ms, take_off_50_ms, 1.5e8, VERDICT_SLOWER},
        {leave_in_50_ms, leave_in_50_ms, 0.5e8, VERDICT_FASTER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_runs(&before, "gc", 10, 1e8, cases[i].before);
        add_runs(&after, "gc", 10, cases[i].after_ns, cases[i].after);
        cr_assert_eq(row_of("gc")->total.verdict, cases[i].verdict, "%zu", i);
        if (cases[i].verdict == VERDICT_INCONCLUSIVE)
            assert_has(written(diff_write_table), "a change in the probes' own cost");
        release();
    }
}

Test(comparison, a_phase_that_is_below_the_probes_cost_gets_no_verdict)
{
    add_runs(&before, "gc", 10, 1e6, take_off_10_ms);
    add_runs(&after, "gc", 10, 3e6, take_off_10_ms);
    cr_assert_eq(row_of("gc")->total.verdict, VERDICT_INCONCLUSIVE);
    cr_assert(isnan(row_of("gc")->total.ratio));
    assert_has(written(diff_write_table), "too short to tell");
}

Test(comparison, one_run_is_inconclusive_however_many_spans_it_has_and_its_processes_are_summed)
{
    add_phase(example_process(1), "gc", 100000, 1e8);
    finish_run(&before);
    add_phase(example_process(1), "gc", 100000, 1e8);
    add_phase(example_process(2), "gc", 100000, 2e8);
    finish_run(&after);
    cr_assert_float_eq(row_of("gc")->total.ratio, 2, 1e-9);
    cr_assert_eq(row_of("gc")->total.verdict, VERDICT_INCONCLUSIVE);
}
