/* Filling the gaps of --alloc, on made-up programs whose totals are known. */
#include <criterion/criterion.h>

#include "base/units.h"
#include "modes/alloc_estimate.h"

#define WINDOW_NS (10 * NS_PER_MS)
#define GAP_NS (90 * NS_PER_MS)
#define PERIODS 20
#define SMALL (GCT_SMALL_GATE - GCT_LARGE_GATE)

static struct alloc_estimate estimate;
static struct alloc_measures measures;
static struct alloc_total first, second, large;

static void release(void)
{
    arena_release(&estimate.arena);
}

TestSuite(alloc_estimate, .fini = release);

static void add(struct alloc_total *total, unsigned gate, double bytes)
{
    alloc_estimate_add(&estimate, total, gate, (struct alloc_amounts){1, bytes, bytes, 0});
}

/* A gap and then a window, in which the probes take `load` of the time and see `bytes` of a line.
 */
static void run_period(struct alloc_total *line, double bytes, double load, double true_bytes)
{
    struct gate_times *small = &measures.gates[SMALL];

    add(line, GCT_SMALL_GATE, bytes);
    small->shut_ns += GAP_NS;
    small->open_ns += WINDOW_NS;
    small->cost_ns += (uint64_t)(load * WINDOW_NS);
    small->is_shut = true;
    measures.gates->open_ns += GAP_NS + WINDOW_NS;
    measures.own_bytes += true_bytes;
    alloc_estimate_fill(&estimate, &measures);
}

Test(alloc_estimate, a_program_is_taken_to_be_faster_without_the_probes)
{
    for (int i = 0; i < PERIODS; i++)
        run_period(&first, 800, 0.2, 0);
    cr_expect_float_eq(first.sum.taken, PERIODS * (800 + 9000), 1);
    cr_expect(alloc_estimate_covers(&estimate, &first));
}

Test(alloc_estimate, the_runtimes_own_count_decides_and_large_objects_stay_exact)
{
    measures.has_own = true;
    for (int i = 0; i < PERIODS; i++) {
        add(&large, GCT_LARGE_GATE, 50000);
        run_period(&first, 100, 0.9, 50000 + 7000);
    }
    cr_expect_float_eq(first.sum.taken, PERIODS * 7000, 1);
    cr_expect_float_eq(large.sum.taken, PERIODS * 50000, 1);
    cr_expect_not(alloc_estimate_covers(&estimate, &large));
}

Test(alloc_estimate, a_gap_goes_to_the_lines_that_ran_around_it)
{
    measures.has_own = true;
    for (int i = 0; i < PERIODS; i++)
        run_period(&first, 100, 0.5, 1000);
    for (int i = 0; i < PERIODS; i++)
        run_period(&second, 100, 0.5, 9000);
    cr_expect_float_eq(second.sum.taken / estimate.taken, 0.9, 0.03);
}

Test(alloc_estimate, without_a_count_a_program_that_the_probes_held_back_gets_no_estimate)
{
    for (int i = 0; i < PERIODS; i++)
        run_period(&first, 100, 0.9, 0);
    cr_expect_float_eq(first.sum.taken, PERIODS * 100, 1);
    cr_expect_eq(estimate.unfilled_ns, PERIODS * GAP_NS);
}
