/* Estimates from windows, against made-up programs whose every span is known. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "gctrace/buckets.h"
#include "sampling/estimates.h"

#define PERIODS 100
#define SLICES 20 /* of a period, of which a window is one */
#define SLICE_NS 10000000
#define RUNS 200

enum {
    ROOT,
    MARK,
    COLLECTION,
    UNARMED_ROOT,
    ROWS
};

struct program {
    struct arena arena;
    unsigned short random[3];
    struct estimates estimates;
    struct row rows[ROWS];
    struct unseen_measures measures;
    double collections, mark_ns; /* the truth */
};

static void init(struct program *program, unsigned short seed)
{
    const struct row_name root = {GCT_CELL_PHASE, "young", "collect", 0, GCT_ROLE_PAUSE};
    *program = (struct program){
        .random = {seed, 1, 2},
        .rows = {[ROOT] = {.name = root},
                 [MARK] = {.name = {GCT_CELL_PHASE, "young", "collect/mark", 1, GCT_ROLE_PAUSE}},
                 [COLLECTION] = {.name = {.type = GCT_CELL_COLLECTION, .kind = "young"}},
                 [UNARMED_ROOT] = {.name = root, .is_unarmed = true}},
        .measures.collecting_gates = 1};
}

static void release(struct program *program)
{
    estimates_release(&program->estimates);
    arena_release(&program->arena);
}

static void add_span(struct program *program, size_t row, uint64_t ns, uint64_t self_ns)
{
    struct amounts *amounts = &program->rows[row].amounts;
    histogram_add_slot(&program->arena, &amounts->spans, ns ? gct_slot_of(ns) : 0, 1);
    amounts->spans.total_ns += ns;
    amounts->spans.max_ns = ns > amounts->spans.max_ns ? ns : amounts->spans.max_ns;
    amounts->self_ns += self_ns;
}

/* Slices differ threefold in their number of collections, and twofold in the length of marking. */
static void run_slice(struct program *program, bool has_root_probes, bool has_inner_probes)
{
    double pace = 1 + erand48(program->random);
    for (int left = 10 + (int)(20 * erand48(program->random)); left > 0; left--) {
        uint64_t mark_ns = (uint64_t)(10000 * pace * (1 + erand48(program->random))),
                 ns = mark_ns + 5000;
        program->collections++;
        program->mark_ns += (double)mark_ns;
        if (has_inner_probes)
            add_span(program, MARK, mark_ns, mark_ns);
        if (!has_root_probes)
            continue;
        add_span(program, has_inner_probes ? ROOT : UNARMED_ROOT, ns, has_inner_probes ? 5000 : ns);
        add_span(program, COLLECTION, 0, 0);
    }
}

static void run(struct program *program, bool keeps_root, bool has_own_count)
{
    struct own_total own = {"young", 0};
    struct unseen_measures *measures = &program->measures;
    measures->own = (own_total_vec){&own, has_own_count, 1};
    for (int period = 0; period < PERIODS; period++) {
        int window = (int)(SLICES * erand48(program->random));
        for (int slice = 0; slice < SLICES; slice++)
            run_slice(program, keeps_root || slice == window, slice == window);
        own.count = (uint64_t)program->collections;
        measures->shut_ns[1] += (SLICES - 1) * (uint64_t)SLICE_NS;
        measures->shut_ns[0] = keeps_root ? 0 : measures->shut_ns[1];
        estimates_observe(&program->estimates, &(row_vec){program->rows, ROWS, ROWS});
        estimates_sample(&program->estimates, keeps_root ? 2 : 3,
                         (struct window){SLICE_NS, 0, true}, measures);
        estimates_fill(&program->estimates, measures);
    }
    measures->own = (own_total_vec){0};
}

static const struct estimate *row_of(const struct program *program, size_t row)
{
    const struct row_name *name = &program->rows[row].name;
    vec_each(each, &program->estimates.rows)
        if ((*each)->name.type == name->type && text_equal((*each)->name.text, name->text))
            return *each;
    abort();
}

struct outcome {
    double bias, error; /* of the time in marking, as shares of it */
    double worst_count;
    int held;
};

static struct outcome outcome_of(bool keeps_root, bool has_own_count)
{
    struct outcome outcome = {0};
    for (unsigned short seed = 0; seed < RUNS; seed++) {
        struct program program;
        init(&program, seed);
        run(&program, keeps_root, has_own_count);
        const struct estimate *mark = row_of(&program, MARK),
                              *collection = row_of(&program, COLLECTION);
        double off = (double)(program.rows[MARK].amounts.self_ns + mark->unseen.self_ns) /
                         program.mark_ns -
                     1,
               error = SPREADS_IN_AN_ERROR * sqrt(mark->self_variance) / program.mark_ns,
               counted = (double)(collection->count + collection->unseen.spans.count);
        outcome.bias += off / RUNS;
        outcome.error += error / RUNS;
        outcome.held += fabs(off) <= error;
        outcome.worst_count = fmax(outcome.worst_count, fabs(counted / program.collections - 1));
        cr_assert_lt(fabs((double)(mark->count + mark->unseen.spans.count) / counted - 1), 0.001);
        release(&program);
    }
    cr_assert_lt(fabs(outcome.bias), 0.006, "off by %f", outcome.bias);
    cr_assert_geq(outcome.held, RUNS * 9 / 10, "%d intervals held", outcome.held);
    return outcome;
}

Test(estimates, by_time_alone_are_unbiased_and_their_intervals_hold)
{
    struct outcome outcome = outcome_of(false, false);
    cr_assert(outcome.worst_count > 0 && outcome.worst_count < 0.12, "%f", outcome.worst_count);
    cr_assert_lt(outcome.error, 0.12);
}

Test(estimates, by_the_runtimes_count_have_that_count_and_a_smaller_error)
{
    struct outcome outcome = outcome_of(false, true);
    cr_assert(outcome.worst_count <= 0);
    cr_assert_lt(outcome.error, 0.07);
}

Test(estimates, by_the_enclosing_phase_have_a_smaller_one_still)
{
    struct outcome outcome = outcome_of(true, false);
    cr_assert(outcome.worst_count <= 0);
    cr_assert_lt(outcome.error, 0.015);
}

Test(estimates, until_a_window_sees_something_the_time_before_gives_the_error)
{
    struct program program;
    init(&program, 1);
    run_slice(&program, true, true);
    estimates_observe(&program.estimates, &(row_vec){program.rows, ROWS, ROWS});
    estimates_sample(&program.estimates, 3, (struct window){SLICE_NS, 1, false}, &program.measures);
    program.measures.shut_ns[0] = SLICE_NS;
    estimates_fill(&program.estimates, &program.measures);
    const struct estimate *root = row_of(&program, ROOT);
    cr_assert_eq(root->unseen.spans.count, root->count);
    cr_assert_geq(root->doubtful_count, (double)root->count);

    estimates_sample(&program.estimates, 3, (struct window){SLICE_NS / 10.0, 0, true},
                     &program.measures);
    program.measures.shut_ns[0] = 11 * (uint64_t)SLICE_NS;
    estimates_fill(&program.estimates, &program.measures);
    cr_assert_eq(root->unseen.spans.count, root->count);
    cr_assert_gt(SPREADS_IN_AN_ERROR * sqrt(root->count_variance), 10 * (double)root->count);
    release(&program);
}

Test(estimates, a_long_pause_in_a_window_stands_only_for_itself)
{
    struct program program;
    init(&program, 1);
    add_span(&program, ROOT, 50000000, 50000000);
    program.rows[ROOT].is_long = true;
    program.measures.shut_ns[0] = 100 * (uint64_t)SLICE_NS;
    estimates_observe(&program.estimates, &(row_vec){program.rows, 1, 1});
    estimates_sample(&program.estimates, 3, (struct window){SLICE_NS, 0, true}, &program.measures);
    estimates_fill(&program.estimates, &program.measures);
    cr_assert_eq(row_of(&program, ROOT)->unseen.spans.count, 0);
    release(&program);
}
