/* The budget's bookkeeping, with a stand-in for the kernel that spends at set rates. */
#include <criterion/criterion.h>
#include <math.h>

#include "sampling/budget.h"

#define STEP_NS UINT64_C(100000)
#define SHARE 0.005
#define FREQUENT 0
#define INNER 1
#define RARE 2

static struct gct_target shared;
static struct budget budget;
static uint64_t now = NS_PER_S, open_ns[GCT_GATES];
static double rates[GCT_GATES];
static unsigned windows, in_first_half;

static void start(double share)
{
    uint32_t gates = 1U << FREQUENT | 1U << INNER | 1U << RARE;
    budget_init(&budget, (struct budget_terms){share, 10 * NS_PER_S}, &shared, gates, now);
    budget_open(&budget, gates, 0, now);
}

static void spend(void)
{
    struct gct_arming *arming = &shared.arming;
    uint32_t closed = arming->overspent | (now < arming->open_until ? 0 : arming->windowed);
    each_gate(gate, budget.probed & ~closed) {
        struct gct_gate *account = &shared.gates[gate];
        account->spent_ns += (uint64_t)(rates[gate] * STEP_NS);
        open_ns[gate] += STEP_NS;
        if (account->spent_ns <= account->limit_ns)
            continue;
        arming->overspent |= 1U << gate | 1U << gct_inner_gate(gate);
        arming->overspent_at = now;
    }
}

static void run_for(uint64_t seconds)
{
    for (uint64_t end = now + seconds * NS_PER_S; now < end;) {
        spend();
        now += STEP_NS;
        budget_settle(&budget, now);
        budget_close(&budget, 0, now);
        uint32_t due = budget_due(&budget, 0, now);
        if (due & shared.arming.windowed) {
            windows++;
            in_first_half += budget.period_end - now > budget.period_ns / 2;
        }
        if (due)
            budget_open(&budget, due, 0, now);
    }
}

static double spent_share(uint64_t seconds)
{
    return (double)budget_totals(&shared).estimated_ns / (double)(seconds * NS_PER_S);
}

Test(budget, cheap_probes_are_never_taken_out)
{
    rates[FREQUENT] = rates[INNER] = SHARE / 4;
    start(SHARE);
    run_for(20);
    cr_assert_eq(windows, 0);
    cr_assert_eq(budget_shut_ns(&budget, INNER, now), 0);
}

Test(budget, without_a_limit_nor_are_dear_ones)
{
    rates[FREQUENT] = 0.9;
    start(INFINITY);
    run_for(2);
    cr_assert_eq(open_ns[FREQUENT], 2 * NS_PER_S);
}

Test(budget, inner_phases_go_first)
{
    rates[FREQUENT] = SHARE / 4;
    rates[INNER] = 0.1;
    start(SHARE);
    run_for(30);
    cr_assert_eq(budget_shut_ns(&budget, FREQUENT, now), 0);
    cr_assert_eq(shared.arming.windowed, 1U << INNER);
    cr_assert_lt(spent_share(30), SHARE);
}

Test(budget, it_caps_any_rate_and_keeps_the_rare_gate_and_windows_come_at_random)
{
    rates[FREQUENT] = 0.3;
    rates[INNER] = 0.5;
    rates[RARE] = SHARE / 10;
    start(SHARE);
    run_for(60);
    cr_assert_lt(spent_share(60), SHARE);
    cr_assert_eq(open_ns[RARE], 60 * NS_PER_S);
    cr_assert(windows > 150 && in_first_half > windows * 3 / 10 && in_first_half < windows * 7 / 10,
              "%u of %u", in_first_half, windows);
    double shut_ns = (double)budget_shut_ns(&budget, FREQUENT, now);
    cr_assert_lt(fabs(shut_ns + (double)open_ns[FREQUENT] - 60e9), (double)(windows * STEP_NS));
}

Test(budget, a_gate_that_is_just_too_dear_does_not_share_the_windows_of_a_far_dearer_one)
{
    rates[FREQUENT] = 0.5;
    rates[RARE] = SHARE / 2;
    start(SHARE);
    run_for(60);
    cr_assert_lt(spent_share(60), SHARE);
    cr_assert(open_ns[RARE] > 15 * NS_PER_S && open_ns[RARE] < 40 * NS_PER_S, "%lu", open_ns[RARE]);
    cr_assert_gt(open_ns[FREQUENT], 60 * NS_PER_MS);
}

Test(budget, a_rare_gate_that_fires_as_the_credit_runs_out_keeps_its_probes)
{
    rates[FREQUENT] = 0.5;
    start(SHARE);
    shared.gates[RARE].spent_ns = NS_PER_MS / 2;
    run_for(5);
    cr_assert_eq(open_ns[RARE], 5 * NS_PER_S);
}

Test(budget, bursts_between_quiet_times_stay_under_it_too)
{
    start(SHARE);
    for (int burst = 0; burst < 12; burst++) {
        rates[FREQUENT] = rates[INNER] = 0.2;
        run_for(1);
        rates[FREQUENT] = rates[INNER] = 0;
        run_for(9);
    }
    cr_assert_lt(spent_share(120), SHARE);
}

Test(budget, probes_come_back_for_good_when_the_program_calms_down)
{
    rates[FREQUENT] = rates[INNER] = 0.05;
    start(SHARE);
    run_for(5);
    cr_assert_neq(shared.arming.windowed, 0);
    rates[FREQUENT] = rates[INNER] = SHARE / 10;
    run_for(40);
    cr_assert_eq(shared.arming.windowed, 0);
    cr_assert_eq(budget.probed, budget.gates);
}

Test(budget, a_gate_that_nobody_wants_any_more_gets_no_windows)
{
    rates[FREQUENT] = 0.05;
    start(SHARE);
    run_for(5);
    budget.idle = 1U << FREQUENT | 1U << INNER;
    run_for(5);
    uint64_t before = open_ns[FREQUENT];

    run_for(10);
    cr_assert_eq(open_ns[FREQUENT], before);
    cr_assert_eq(budget.probed, 1U << RARE);
}
