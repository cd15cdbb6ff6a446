/* The span engine's clock, on hits whose true costs the test chooses. */
#include <criterion/criterion.h>

#include "unit/span_host.h"

#define PACE_NS UINT64_C(50)
#define TRAP_NS UINT64_C(900)
#define PROGRAM_NS UINT64_C(200)
#define STEP_NS UINT64_C(9000)
#define HIT_NS (TRAP_NS + PROGRAM_NS)
#define LONG_NS UINT64_C(1000000)

enum label {
    ROOT = 1,
    CHILD
};

static const struct gct_costs costs = {PACE_NS * GCT_PACE_UNITS, TRAP_NS *GCT_RATIO_UNITS / PACE_NS,
                                       STEP_NS};
static uint64_t real_ns;
static uint64_t slowness; /* of the machine, against the time of calibration */

static void start(void)
{
    reset_host();
    real_ns = LONG_NS;
    slowness = 1;
}

TestSuite(meter, .init = start);

/* The target works for a time, and then hits a probe. Returns the cost that is charged. */
static uint64_t hit_after(uint64_t work_ns, struct gct_op op, struct gct_hit hit)
{
    real_ns += work_ns + slowness * TRAP_NS * 2 / 3;
    hit.time = real_ns;
    hit.timed = true;
    hit.pace_ns = slowness * PACE_NS;
    gct_meter_begin(&state, &costs, &hit);
    op.frame_reg = GCT_REG_NONE;
    gct_run(&state, &op);
    real_ns += slowness * PROGRAM_NS;
    uint64_t cost = gct_meter_end(&state, &hit, real_ns);
    real_ns += slowness * TRAP_NS / 3 + (hit.stepped ? STEP_NS : 0);
    return cost;
}

#define OP(what, name, ...) \
    ((struct gct_op){.action = what, .rule = name, .label = name, __VA_ARGS__})
#define PLAIN ((struct gct_hit){0})

static struct gct_cell sum_of(enum gct_cell_type type, uint8_t depth)
{
    struct gct_cell sum = {0};
    for (const struct gct_cell *cell = cells; cell < cells + cell_count; cell++) {
        if (cell->tag && cell->name.key.type == type && cell->name.key.depth == depth) {
            sum.total += cell->total;
            sum.children += cell->children;
            sum.probe += cell->probe;
        }
    }
    return sum;
}

/* A pause with 7,000 ns of work, of which its one child has 4,000. */
static void collect(struct gct_hit child)
{
    hit_after(LONG_NS, OP(GCT_BEGIN, ROOT, .role = GCT_ROLE_PAUSE, .flags = GCT_HOLD), PLAIN);
    hit_after(1000, OP(GCT_BEGIN, CHILD), child);
    hit_after(4000, OP(GCT_END, CHILD), PLAIN);
    hit_after(2000, OP(GCT_END, ROOT), PLAIN);
}

Test(meter, spans_keep_the_work_and_list_the_probes_apart)
{
    collect(PLAIN);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).total, 7000);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).children, 4000);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).probe, 3 * HIT_NS);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 2).total, 4000);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 2).probe, HIT_NS);
    cr_assert_eq(sum_of(GCT_CELL_PAUSE, 1).total, 7000);
    cr_assert_eq(sum_of(GCT_CELL_PAUSE, 1).probe, 3 * HIT_NS);
}

Test(meter, a_single_step_comes_off_the_span_that_it_begins)
{
    collect((struct gct_hit){.stepped = true});
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 2).total, 4000);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 2).probe, HIT_NS + STEP_NS);
}

Test(meter, it_follows_a_machine_that_has_become_slower)
{
    slowness = 2;
    for (int i = 0; i < 20; i++)
        collect(PLAIN);
    memset(cells, 0, sizeof(cells));
    collect(PLAIN);
    cr_assert_float_eq((double)sum_of(GCT_CELL_PAUSE, 1).total, 7000, 50);
}

Test(meter, a_cold_hit_is_charged_at_its_own_pace)
{
    slowness = 3;
    cr_assert_eq(hit_after(LONG_NS, OP(GCT_BEGIN, ROOT), PLAIN), 3 * HIT_NS);
}

Test(meter, no_more_is_taken_off_than_the_whole_gap)
{
    hit_after(LONG_NS, OP(GCT_BEGIN, ROOT), (struct gct_hit){.stepped = true});
    real_ns -= STEP_NS / 2;
    hit_after(0, OP(GCT_END, ROOT), PLAIN);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).total, 0);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).probe, HIT_NS + STEP_NS / 2);
}

Test(meter, hot_hits_stay_in_the_span)
{
    hit_after(LONG_NS, OP(GCT_BEGIN, ROOT), PLAIN);
    hit_after(0, OP(GCT_COUNT, CHILD), (struct gct_hit){.hot = true});
    hit_after(0, OP(GCT_END, ROOT), PLAIN);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).total, HIT_NS);
}

Test(meter, the_clock_catches_up_between_collections)
{
    collect(PLAIN);
    hit_after(LONG_NS, OP(GCT_BEGIN, ROOT), PLAIN);
    cr_assert_eq(state.now, real_ns - PROGRAM_NS - TRAP_NS / 3);
}

Test(meter, an_end_at_the_runtimes_own_time_leaves_out_the_hit_that_reports_it)
{
    struct gct_operand given = {.reg = 0, .size = 8};
    hit_after(LONG_NS, OP(GCT_BEGIN, ROOT), PLAIN);
    state.regs[0] = real_ns + 3000;
    hit_after(5000,
              (struct gct_op){
                  .action = GCT_END, .rule = ROOT, .value = given, .flags = GCT_TIMED_BY_VALUE},
              PLAIN);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).total, 3000);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).probe, PROGRAM_NS + TRAP_NS / 3);
}

Test(meter, a_keyed_span_on_one_thread_is_metered_too)
{
    struct gct_operand key = {.reg = GCT_REG_NONE, .size = 8};
    hit_after(LONG_NS, OP(GCT_BEGIN, ROOT, .key = key), PLAIN);
    hit_after(5000, OP(GCT_END, ROOT, .key = key), PLAIN);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).total, 5000);
    cr_assert_eq(sum_of(GCT_CELL_PHASE, 1).probe, HIT_NS);
}
