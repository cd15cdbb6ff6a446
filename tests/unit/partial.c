/* A figure that is partial never passes for a whole one. */
#include <math.h>

#include "base/text.h"
#include "compare/build.h"
#include "model/process_figures.h"
#include "report/common/diff_words.h"
#include "report/common/process_words.h"
#include "unit/planted.h"

static struct run_set before, after;
static struct comparison comparison;

static void release(void)
{
    comparison_release(&comparison);
    run_set_release(&before);
    run_set_release(&after);
    example_release();
}

TestSuite(partial, .fini = release);

static void finish_run(struct run_set *set)
{
    set->label = "";
    assess_example();
    run_set_add(set, &example);
    example_release();
}

static const struct comparison_row *row_named(const char *name)
{
    if (!comparison.rows.len)
        comparison_build(&comparison, &before, &after);
    vec_each(row, &comparison.rows)
        if (text_equal(row->name, name))
            return row;
    vec_each(row, &comparison.rates)
        if (text_equal(row->name, name))
            return row;
    cr_assert_fail("no row for %s", name);
    return NULL;
}

/* What a flaw makes too low. */
enum {
    COLLECTIONS = 1 << 0,
    PAUSE_COUNT = 1 << 1,
    PAUSE_TIME = 1 << 2,
    LONGEST = 1 << 3,
    INNER_PHASE = 1 << 4,
    CONCURRENT = 1 << 5,
    EVERYTHING = (1 << 6) - 1,
};

enum flaw {
    NO_COLLECTION_SITE,
    NO_PAUSE_SITE,
    NO_STALL_SITE,
    PROBES_VANISHED,
    CHILDREN_UNTRACED,
    PROBED_LATE,
    MAP_FULL,
    DISARMED,
    DISTORTED,
    STUCK,
    BEGAN_IN_A_PAUSE,
    STRAY_END,
    FLAWS,
};

static unsigned spoil(struct process_stats *process, enum flaw flaw)
{
    struct arena *arena = &example.arena;

    switch (flaw) {
    case NO_COLLECTION_SITE:
        process_add_gap(arena, process, "other", "no symbol", LACKS_COLLECTIONS);
        return COLLECTIONS;
    case NO_PAUSE_SITE:
        process_add_gap(arena, process, "stop", "no symbol", LACKS_PAUSES);
        return PAUSE_COUNT | PAUSE_TIME | LONGEST;
    case NO_STALL_SITE:
        process_add_gap(arena, process, "allocation_stall", "no symbol", LACKS_STALLS);
        return 0;
    case PROBES_VANISHED:
        process_add_gap(arena, process, "all counts", "may be too low", LACKS_EVERY_COUNT);
        return EVERYTHING;
    case CHILDREN_UNTRACED:
        process_add_gap(arena, process, "children", "add --follow", LACKS_WORK);
        return 0;
    case PROBED_LATE:
        process->unprobed_ns = NS_PER_S;
        return EVERYTHING;
    case MAP_FULL:
        process->lost[GCT_MAP_FULL] = 1;
        return EVERYTHING;
    case DISARMED:
        vec_each(phase, &process->phases)
            phase->coverage = text_equal(phase->path, "collect") ? 1 : 0.3;
        process->roles.at->coverage = 0.3;
        return INNER_PHASE | CONCURRENT;
    case DISTORTED:
        process->distorted.collections = 1;
        histogram_observe(arena, &process->distorted.pauses, 7 * NS_PER_MS);
        return PAUSE_TIME | LONGEST | INNER_PHASE | CONCURRENT;
    case STUCK:
        vec_push(arena, &process->open_pauses, {.elapsed_ns = 200 * NS_PER_MS});
        return LONGEST | INNER_PHASE;
    case BEGAN_IN_A_PAUSE:
        histogram_observe(arena, &process->earlier_pauses, 200 * NS_PER_MS);
        return LONGEST | INNER_PHASE;
    default:
        process->lost[GCT_UNMATCHED_END] = 1;
        return 0;
    }
}

/* Healthy, and with a little noise. Returns what the flaws among these bits make too low. */
static unsigned plant(const struct names *names, uint64_t size, unsigned flaws, uint64_t *seed)
{
    struct process_stats *process = planted_process(names->runtime, (int)example.processes.len + 1);
    uint64_t count = 40 * size + next_random(seed) % 2,
             each_ns = 200000 * size + next_random(seed) % 2000;
    unsigned low = 0;

    plant_pauses(process, names->full, NULL, count, each_ns);
    plant_inner(process, "mark", names->full, count * each_ns / 2);
    plant_role(process, GCT_ROLE_CONCURRENT, NULL, 2 * count * each_ns);
    for (enum flaw flaw = 0; flaw < FLAWS; flaw++)
        low |= flaws >> flaw & 1 ? spoil(process, flaw) : 0;
    return low;
}

/* It is marked if it is too low, and only then. */
static void check_mark(const char *text, const char *mark, bool is_low)
{
    cr_assert_eq(strstr(text, mark) != NULL, is_low, "'%s' in:\n%s", mark, text);
}

static void check_reports(unsigned low)
{
    const char *table = render("table"), *page = render("html"), *metrics = render("prometheus");
    struct process_cells cells = process_cells(&example.arena, example.processes.at);

    check_mark(table, "Collections  at least ", low & COLLECTIONS);
    check_mark(table, "Pauses       at least ", low & PAUSE_COUNT);
    check_mark(table, "taking at least ", low & PAUSE_TIME);
    check_mark(table, "max at least ", low & LONGEST);
    check_mark(table, "  mark * ", low & INNER_PHASE);
    check_mark(table, "concurrent at least ", low & CONCURRENT);
    check_mark(page, "taking at least ", low & PAUSE_TIME);
    check_mark(page, ">Paused<", !(low & PAUSE_TIME));
    check_mark(page, "mark <span class=tag>* at least", low & INNER_PHASE);
    check_mark(page, "concurrent at least ", low & CONCURRENT);
    check_mark(metrics, "of=\"collections\"} 1", low & COLLECTIONS);
    check_mark(metrics, "of=\"pauses\"} 1", low & PAUSE_COUNT);
    check_mark(metrics, "of=\"concurrent\"} 1", low & CONCURRENT);
    check_mark(render("json"), "\"collections_lower_bound\": true", low & COLLECTIONS);
    check_mark(render("json"), "\"pauses_lower_bound\": true", low & PAUSE_COUNT);
    check_mark(cells.rate.text, ">=", low & COLLECTIONS);
    check_mark(cells.paused.text, ">=", low & PAUSE_TIME);
    check_mark(cells.longest.text, ">=", low & LONGEST);
    /* A share is drawn only from a whole figure. */
    if ((low & PAUSE_TIME) && (low & CONCURRENT))
        assert_lacks(table, "% of the time)");
}

static unsigned some_flaws(size_t trial, uint64_t *seed)
{
    unsigned flaws = trial % 8 ? 1U << next_random(seed) % FLAWS : 0;

    return trial % 8 > 4 ? flaws | 1U << next_random(seed) % FLAWS : flaws;
}

Test(partial, whatever_is_flawed_is_marked_everywhere_and_is_never_healthy)
{
    uint64_t seed = 27;

    for (size_t trial = 0; trial < 800; trial++, example_release()) {
        const struct names *names = &runtime_names[next_random(&seed) % runtime_count];
        unsigned flaws = some_flaws(trial, &seed), low = plant(names, 1, flaws, &seed);

        if (next_random(&seed) % 2)
            reread_example();
        struct assessment assessment = assess_example();

        cr_assert_eq(assessment.conclusion, flaws ? CONCLUSION_UNSURE : CONCLUSION_HEALTHY,
                     "with the flaws %#x: %s", flaws, assessment.summary);
        check_reports(low);
        plant(names, 1, 0, &seed);
        assess_example();
        cr_assert_eq(example.services.at->sum.assessment.conclusion == CONCLUSION_HEALTHY, !flaws,
                     "a service with the flaws %#x", flaws);
    }
}

static void check_row(const char *name, bool is_low, unsigned flaws, bool is_before)
{
    const struct comparison_row *row = row_named(name);
    struct row_words words = diff_row_words(&comparison.arena, row);

    if (!flaws)
        cr_assert_eq(row->total.verdict, VERDICT_FASTER, "%s", name);
    if (!is_low)
        return;
    cr_assert(row->total.verdict == VERDICT_INCONCLUSIVE && isnan(row->total.ratio) && row->caveat,
              "%s, with the flaws %#x, is %s", name, flaws, words.verdict);
    assert_has(is_before ? words.before : words.after, ">=");
}

Test(partial, one_flawed_run_leaves_no_faster_or_slower_that_rests_on_it)
{
    uint64_t seed = 28;

    for (size_t trial = 0; trial < 400; trial++, release()) {
        const struct names *names = &runtime_names[next_random(&seed) % runtime_count];
        unsigned flaws = some_flaws(trial, &seed), low = 0;
        uint64_t flawed = next_random(&seed) % 10;

        for (uint64_t run = 0; run < 10; run++) {
            low |= plant(names, run < 5 ? 2 : 1, run == flawed ? flaws : 0, &seed);
            finish_run(run < 5 ? &before : &after);
        }
        low |= flaws >> CHILDREN_UNTRACED & 1 ? EVERYTHING : 0;
        check_row("collections", low & COLLECTIONS, flaws, flawed < 5);
        check_row("pauses", low & PAUSE_TIME, flaws, flawed < 5);
        check_row("paused, per second", low & PAUSE_TIME, flaws, flawed < 5);
        check_row("longest pause", low & LONGEST, flaws, flawed < 5);
        check_row("collect/mark", low & INNER_PHASE, flaws, flawed < 5);
        check_row("concurrent", flaws >> DISARMED & 1, flaws, flawed < 5);
    }
}

Test(partial, an_open_pause_counts_in_a_diff_as_at_least_its_age)
{
    plant_pauses(planted_process("cpython", 1), "gen2", NULL, 100, 60 * NS_PER_MS);
    finish_run(&before);
    struct process_stats *process = planted_process("cpython", 1);

    plant_pauses(process, "gen2", NULL, 10, 10 * NS_PER_MS);
    vec_push(&example.arena, &process->open_pauses, {.elapsed_ns = 8 * NS_PER_S});
    assert_has(assess_example().summary, "it is in a collection that had not ended after 8.00 s");
    finish_run(&after);
    cr_assert_str_eq(diff_row_words(&example.arena, row_named("longest pause")).after, ">=8.00 s");
    cr_assert_str_eq(diff_row_words(&example.arena, row_named("paused, per second")).change,
                     "+35.0%");
}

Test(partial, a_kind_whose_pauses_cannot_be_told_apart_has_no_figure_in_a_diff)
{
    for (int is_stripped = 0; is_stripped < 2; is_stripped++, release()) {
        plant_pauses(planted_process("hotspot", 1), "young", NULL, 84, NS_PER_MS);
        finish_run(&before);
        struct process_stats *process = planted_process("hotspot", 1);

        plant_pauses(process, NULL, NULL, 84, NS_PER_MS);
        process->collections.at->kind = is_stripped ? NULL : "young";
        finish_run(&after);
        cr_assert_str_eq(diff_row_words(&example.arena, row_named("young")).after, "-");
        cr_assert(row_named("young")->caveat);
    }
}

Test(partial, a_parent_that_only_waits_does_not_make_a_mean_over_processes_faster)
{
    for (uint64_t run = 0; run < 10; run++) {
        plant_pauses(planted_process("cpython", 1), "gen2", NULL, 100, 80 * NS_PER_MS + run);
        if (run >= 5)
            planted_process("cpython", 2);
        finish_run(run < 5 ? &before : &after);
    }
    cr_assert_eq(row_named("paused, per second")->total.verdict, VERDICT_INCONCLUSIVE);
}

Test(partial, time_that_was_not_armed_is_no_phases_own)
{
    struct process_stats *process = planted_process("cpython", 1);

    plant_pauses(process, "gen2", NULL, 1, 100 * NS_PER_MS);
    process->phases.at->unarmed_ns = 75 * NS_PER_MS;
    assert_has(render("prometheus"), "phase=\"collect\",kind=\"gen2\",role=\"pause\"} 0.025\n");
    assert_has(render("prometheus"),
               "phase=\"collect/(not armed)\",kind=\"gen2\",role=\"pause\"} 0.075\n");
    assert_has(render("json"), "\"self_ns\": 100000000");
    finish_run(&after);
    plant_pauses(planted_process("cpython", 1), "gen2", NULL, 1, 100 * NS_PER_MS);
    finish_run(&before);
    cr_assert(isnan(row_named("collect")->self_change_ns));
}

Test(partial, a_role_that_windows_hardly_saw_is_neither_exact_nor_a_wild_guess)
{
    struct process_stats *process = planted_process("go", 1);
    struct phase_stats *assist = plant_role(process, GCT_ROLE_ASSIST, NULL, 100 * NS_PER_MS);

    process->has_unseen = true;
    assist->unseen.self_spread_ns = 10 * NS_PER_MS;
    cr_assert_eq(process_role(process, GCT_ROLE_ASSIST).ns.certainty, ESTIMATED);
    assist->unseen.self_ns = assist->unseen.self_spread_ns = 170 * NS_PER_S;
    struct figure ns = process_role(process, GCT_ROLE_ASSIST).ns;

    cr_assert(ns.certainty == AT_LEAST && figure_number(ns) == 100 * NS_PER_MS);
}

Test(partial, distorted_collections_leave_no_zero_and_no_claim_that_a_phase_did_not_run)
{
    struct process_stats *process = planted_process("moarvm", 1);

    plant_pauses(process, "nursery", NULL, 1, 4 * NS_PER_MS);
    for (int i = 0; i < 99; i++)
        histogram_observe(&example.arena, &process->distorted.pauses, 10 * NS_PER_MS);
    vec_push(&example.arena, &process->not_run, {"collect/free_gen2"});
    assert_has(render("table"), "Pauses       100, taking at least 4.00 ms\n");
    assert_lacks(render("table"), "Did not run");
    process->pauses = (struct histogram){0};
    assert_lacks(render("html"), " 0 ns");
    finish_run(&after);
    plant_pauses(planted_process("moarvm", 1), "nursery", NULL, 100, 4 * NS_PER_MS);
    finish_run(&before);
    cr_assert_str_eq(diff_row_words(&example.arena, row_named("pauses")).after, "-");
}

Test(partial, allocation_is_a_rate_over_the_traced_time)
{
    struct process_stats *process = planted_process("hotspot", 1);

    plant_pauses(process, "young", NULL, 40, NS_PER_MS);
    process->has_heap = process->heap.has_allocated = true;
    process->heap.allocated_bytes = UINT64_C(3000) << 20;
    process->heap.allocated_ns = 300 * NS_PER_MS;
    assert_has(render("table"), "allocating about 300 MiB/s");
    process->collections.at->count = 2;
    assert_has(render("table"), "allocating at least 300 MiB/s");
}

Test(partial, a_short_late_start_costs_a_long_life_nothing)
{
    struct process_stats *process = planted_process("cpython", 1);

    plant_pauses(process, "gen0", NULL, 10, NS_PER_MS);
    process->unprobed_ns = 5 * NS_PER_MS;
    cr_assert_eq(assess_example().conclusion, CONCLUSION_HEALTHY);
}

Test(partial, an_estimate_keeps_its_error_through_sums_and_shares)
{
    struct figure sum = figure_sum(figure_estimated(100, 10, "sampled"), figure_exact(50)),
                  share = figure_share(sum, figure_exact(1000));

    cr_assert_str_eq(figure_words(&example.arena, share, UNIT_SHARE), "about 15.0%");
    cr_assert_float_eq(share.error, 0.01, 1e-12);
    cr_assert_str_eq(figure_words(&example.arena, figure_at_least(sum, "lost"), UNIT_COUNT),
                     "at least 140");
    cr_assert_eq(figure_share(figure_exact(1), figure_at_least(sum, "lost")).certainty,
                 NOT_MEASURED);
}
