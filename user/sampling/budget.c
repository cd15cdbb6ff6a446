#include "sampling/budget.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/*
 * Shares of the budget. Hits that are far apart also evict the program's own cache lines, which can
 * double their estimated cost. So over half is held back.
 */
#define INCOME 0.45
#define FOR_KEPT_GATES 0.38
#define TO_BE_KEPT_AGAIN 0.3
#define LEAST_FOR_WINDOWS 0.1
#define MOST_FOR_WINDOWS 0.3
#define MOST_FOR_LONE_WINDOWS 0.42

/* The credit at the start is what this much time earns, within the two bounds. */
#define HEAD_START_NS 2e9
#define LEAST_HEAD_START_NS 10e6
#define MOST_HEAD_START_NS 20e6
/* What a gate may spend between two settlements without credit: one collection of a rare sort. */
#define OVERDRAFT_NS 2e6

#define SLOW_FADING_NS 5e9
#define FAST_FADING_NS 3e8

#define SHORTEST_PERIOD_NS 250e6
#define SHORTEST_WINDOW_NS 50e3
/* A window spends at least this many times what it costs to open and close it. */
#define WINDOW_PER_OVERHEAD 3
/* Gates that cost this many times less than all windowed ones get windows of their own. */
#define DEAR_PER_CHEAP 16
/* By how much of itself a period can grow, to pay off a debt. */
#define MOST_FOR_DEBTS 2
/* The first hit after a window sends a notice. To wake before that could preempt its last span. */
#define CLOSING_DELAY_NS (10 * NS_PER_MS)
/* A holder that has not ended by then has missed its end. */
#define LONGEST_DRAIN_NS NS_PER_S

static void fade_in(struct fading_mean *mean, double value, double elapsed_ns, double fading_ns)
{
    double kept = exp(-elapsed_ns / fading_ns);
    mean->sum = mean->sum * kept + value * (1 - kept);
    mean->weight = mean->weight * kept + (1 - kept);
}

static double mean_of(struct fading_mean mean)
{
    return mean.weight > 0 ? mean.sum / mean.weight : 0;
}

static void note_rate(struct gate_account *account, double rate, double elapsed_ns)
{
    fade_in(&account->slow, rate, elapsed_ns, SLOW_FADING_NS);
    fade_in(&account->fast, rate, elapsed_ns, FAST_FADING_NS);
}

double budget_rate(const struct budget *budget, unsigned gate)
{
    return fmax(mean_of(budget->accounts[gate].slow), mean_of(budget->accounts[gate].fast));
}

static double head_start_ns(const struct budget *budget)
{
    return fmin(fmax(budget->terms.share * HEAD_START_NS, LEAST_HEAD_START_NS), MOST_HEAD_START_NS);
}

bool budget_is_running_short(const struct budget *budget)
{
    return budget->credit_ns < head_start_ns(budget) * 3 / 4;
}

void budget_charge(struct budget *budget, unsigned gate, double ns)
{
    struct gct_gate *account = &budget->shared->gates[gate];
    __atomic_add_fetch(&account->spent_ns, (uint64_t)ns, __ATOMIC_RELAXED);
    __atomic_add_fetch(&account->wasted_ns, (uint64_t)ns, __ATOMIC_RELAXED);
}

static uint32_t kept_gates(const struct budget *budget)
{
    return budget->gates & ~budget->shared->arming.windowed & ~budget->idle & ~GCT_HOT_BIT;
}

/* Inner phases lose their probes first, so the essential gates may go further into debt. */
static void set_limit(const struct budget *budget, unsigned gate)
{
    struct gct_gate *shared = &budget->shared->gates[gate];
    double room_ns = gate == GCT_HOT_GATE ? fmax(0, budget->hot.credit_ns)
                                          : fmax(0, budget->credit_ns) + OVERDRAFT_NS +
                                                gct_is_essential(gate) * head_start_ns(budget) / 2;
    if (isinf(budget->terms.share))
        shared->limit_ns = UINT64_MAX;
    else if (gate != GCT_HOT_GATE || !budget->shared->calls.allowance_ns)
        shared->limit_ns = shared->spent_ns + (uint64_t)room_ns;
}

void budget_init(struct budget *budget, struct budget_terms terms, struct gct_target *shared,
                 uint32_t gates, uint64_t now)
{
    *budget = (struct budget){.terms = terms,
                              .random = {(unsigned short)now, (unsigned short)(now >> 16),
                                         (unsigned short)shared->serial},
                              .shared = shared,
                              .gates = gates,
                              .began = now,
                              .settled_at = now,
                              .state = WINDOW_DONE,
                              .hot = hot_budget_full()};
    budget->credit_ns = head_start_ns(budget);
    shared->arming.armed = GCT_ALL_GATES & ~gates;
    each_gate(gate, GCT_ALL_GATES)
        set_limit(budget, gate);
}

void budget_add_gates(struct budget *budget, uint32_t gates)
{
    budget->probed |= gates & ~budget->gates;
    budget->gates |= gates;
}

/* The cheapest gate among those of the lowest tier; GCT_GATES if there is none. */
static unsigned first_in_line(const struct budget *budget, uint32_t gates)
{
    unsigned best = GCT_GATES;
    each_gate(gate, gates & GCT_ESSENTIAL_GATES ?: gates)
        if (best == GCT_GATES ||
            mean_of(budget->accounts[gate].slow) < mean_of(budget->accounts[best].slow))
            best = gate;
    return best;
}

/* The gates that the income can keep armed. One that is windowed has to fit with room to spare. */
static uint32_t affordable(const struct budget *budget, uint32_t gates)
{
    uint32_t kept = 0;
    double sum = 0;
    for (unsigned gate; (gate = first_in_line(budget, gates)) < GCT_GATES; gates &= ~(1U << gate)) {
        bool is_kept = kept_gates(budget) >> gate & 1;
        double rate = is_kept ? mean_of(budget->accounts[gate].slow) : budget_rate(budget, gate);
        /* In a trace's first moments, a few hits of a rare gate can look like a high rate. */
        bool is_known = !is_kept || (double)budget->accounts[gate].spent_ns > OVERDRAFT_NS;
        if (is_known &&
            sum + rate > (is_kept ? FOR_KEPT_GATES : TO_BE_KEPT_AGAIN) * budget->terms.share) {
            gates &= ~(1U << gct_inner_gate(gate));
            continue;
        }
        kept |= 1U << gate;
        sum += rate;
    }
    return kept;
}

static void note_shut(struct budget *budget, uint32_t gates, uint64_t since)
{
    each_gate(gate, gates)
        budget->accounts[gate].shut_since = budget->accounts[gate].shut_since ?: since;
}

/* From this time on the gates let nothing in, and nor does any window that is open. */
static void make_windowed(struct budget *budget, uint32_t gates, uint64_t since)
{
    struct gct_arming *arming = &budget->shared->arming;
    if (gates & ~arming->windowed)
        budget->period_end = 0;
    arming->broken |= gates;
    arming->open_until = MIN(budget->state == WINDOW_OPEN ? arming->open_until : since, since);
    __atomic_or_fetch(&arming->windowed, gates, __ATOMIC_SEQ_CST);
    note_shut(budget, gates, arming->open_until);
}

static void earn(struct budget *budget, double elapsed_ns)
{
    double head_start = head_start_ns(budget);
    budget->credit_ns += INCOME * budget->terms.share * elapsed_ns;
    double surplus = hot_budget_save(&budget->hot, fmax(0, budget->credit_ns - head_start));
    budget->credit_ns =
        fmin(budget->credit_ns - surplus,
             fmax(head_start, budget->terms.share * (double)budget->terms.saving_ns));
}

static void pay(struct budget *budget, unsigned gate, double elapsed_ns)
{
    struct gate_account *account = &budget->accounts[gate];
    uint64_t spent_ns = budget->shared->gates[gate].spent_ns;
    double cost_ns = (double)(spent_ns - account->spent_ns);
    account->spent_ns = spent_ns;
    *(gate == GCT_HOT_GATE ? &budget->hot.credit_ns : &budget->credit_ns) -= cost_ns;
    if (!(budget->shared->arming.windowed >> gate & 1))
        note_rate(account, cost_ns / elapsed_ns, elapsed_ns);
}

/* How long the gate's pauses have lasted so far, with those that have not ended. */
static uint64_t paused_ns(const struct gct_target *shared, unsigned gate, uint64_t now)
{
    uint64_t ns = shared->gates[gate].paused_ns;
    for (size_t i = 0; i < GCT_OPEN_PAUSES; i++) {
        const struct gct_open_pause *pause = &shared->open_pauses[i];
        if (pause->start && gct_outer_gate(pause->gate) == gate &&
            gct_is_armed_since(shared, gate, pause->epoch))
            ns += gained(now, pause->start);
    }
    return ns;
}

/* In the pauses of a gate that is kept, the program stands still, and the others have no work. */
static void note_standstill(struct budget *budget, uint64_t since, uint64_t now)
{
    const struct gct_target *shared = budget->shared;
    uint64_t still_ns = 0;
    each_gate(gate, budget->gates & GCT_ESSENTIAL_GATES) {
        struct gate_account *account = &budget->accounts[gate];
        uint64_t gain = gained(paused_ns(shared, gate, now), account->paused_ns);
        account->paused_ns += gain;
        still_ns += (kept_gates(budget) >> gate & 1) && shared->heap.threads <= 1 ? gain : 0;
    }
    still_ns = MIN(still_ns, now - since);
    uint64_t open_ns = budget->state == WINDOW_OPEN ? gained(MIN(shared->arming.open_until, now),
                                                             MAX(since, budget->opens_at))
                                                    : 0,
             in_window_ns = (uint64_t)((double)still_ns * (double)open_ns / (double)(now - since));
    budget->window_still_ns += in_window_ns;
    each_gate(gate, shared->arming.windowed & GCT_ESSENTIAL_GATES)
        budget->accounts[gate].still_ns += still_ns - in_window_ns;
}

void budget_settle(struct budget *budget, uint64_t now)
{
    struct gct_arming *arming = &budget->shared->arming;
    if (isinf(budget->terms.share) || now <= budget->settled_at)
        return;
    double elapsed_ns = (double)(now - budget->settled_at);
    note_standstill(budget, budget->settled_at, now);
    budget->settled_at = now;
    each_gate(gate, budget->gates | 1U << GCT_SAMPLER_GATE)
        pay(budget, gate, elapsed_ns);
    earn(budget, elapsed_ns);
    uint32_t overspent = __atomic_load_n(&arming->overspent, __ATOMIC_ACQUIRE);
    if (overspent & budget->gates)
        make_windowed(budget, overspent & budget->gates,
                      arming->overspent_at > budget->began ? MIN(arming->overspent_at, now) : now);
    uint32_t kept = kept_gates(budget), dear = kept & ~affordable(budget, kept);
    if (budget->credit_ns < 0 && dear)
        make_windowed(budget, dear, now);
    if (now >= arming->open_until)
        note_shut(budget, arming->windowed, arming->open_until);
    each_gate(gate, budget->gates & ~overspent &
                        ~(budget->state == WINDOW_OPEN ? budget->window_gates : 0))
        set_limit(budget, gate);
}

static bool has_open_pause(const struct gct_target *shared, uint32_t gates)
{
    for (size_t i = 0; i < GCT_OPEN_PAUSES; i++) {
        const struct gct_open_pause *pause = &shared->open_pauses[i];
        unsigned gate = pause->gate % GCT_GATES;
        if (pause->start && (gates >> gate & 1) && gct_is_armed_since(shared, gate, pause->epoch))
            return true;
    }
    return false;
}

static bool is_drained(const struct budget *budget, uint32_t gates, uint64_t now)
{
    const struct gct_arming *arming = &budget->shared->arming;
    if (!(gates & arming->armed))
        return true;
    return now >= arming->open_until && !has_open_pause(budget->shared, gates) &&
           (!arming->holders || now - arming->open_until > LONGEST_DRAIN_NS);
}

static void measure_window(struct budget *budget, struct closing *closing)
{
    double overhead_ns = 0;
    closing->sampled = closing->gates & budget->window_gates;
    closing->open_ns = MAX(gained(budget->shared->arming.open_until, budget->opens_at), 1);
    closing->still_ns = budget->window_gates & GCT_ESSENTIAL_GATES ? budget->window_still_ns : 0;
    each_gate(gate, closing->sampled) {
        struct gate_account *account = &budget->accounts[gate];
        const struct gct_gate *shared = &budget->shared->gates[gate];
        uint64_t cost_ns = gained(shared->spent_ns - shared->wasted_ns, account->useful_ns);
        note_rate(account, (double)cost_ns / (double)closing->open_ns, (double)(budget->period_ns));
        closing->cost_ns += cost_ns;
        overhead_ns += (double)(shared->wasted_ns - account->wasted_ns);
        account->wasted_ns = shared->wasted_ns;
    }
    budget->window_cost_ns += (overhead_ns - budget->window_cost_ns) / 4;
}

static void close_hot_gate(struct budget *budget, uint64_t collections, uint64_t now)
{
    struct gct_target *shared = budget->shared;
    double income_ns = INCOME * budget->terms.share * (double)(now - budget->began + 1);
    hot_budget_close(&budget->hot, shared, collections, income_ns, erand48(budget->random));
    note_shut(budget, GCT_HOT_BIT, now);
    if (budget->state == WINDOW_OPEN && !budget->window_gates)
        shared->arming.open_until = now;
}

struct closing budget_close(struct budget *budget, uint64_t collections, uint64_t now)
{
    struct gct_arming *arming = &budget->shared->arming;
    struct closing closing = {0};
    if ((budget->probed & GCT_HOT_BIT) && hot_budget_is_spent(&budget->hot, budget->shared)) {
        close_hot_gate(budget, collections, now);
        closing.gates = GCT_HOT_BIT;
    }
    closing.gates |= budget->probed & budget->idle & ~arming->windowed;
    uint32_t windowed = budget->probed & arming->windowed;
    arming->is_noticed = false;
    if (windowed && is_drained(budget, windowed, now)) {
        closing.gates |= windowed;
        arming->open_until = MIN(arming->open_until, now);
        note_shut(budget, windowed, arming->open_until);
        if (budget->state == WINDOW_OPEN && budget->window_gates)
            measure_window(budget, &closing);
        if (budget->state == WINDOW_OPEN)
            budget->state = budget->window_gates ? WINDOW_DONE : budget->state_before;
    }
    if (!closing.gates)
        return closing;
    each_gate(gate, closing.gates & ~closing.sampled & ~GCT_HOT_BIT)
        closing.kept_ns = MAX(closing.kept_ns, now - budget->accounts[gate].opened_at);
    __atomic_and_fetch(&arming->armed, ~closing.gates, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&arming->epoch, 1, __ATOMIC_SEQ_CST);
    __atomic_and_fetch(&arming->overspent, ~closing.gates & budget->gates, __ATOMIC_SEQ_CST);
    budget->probed &= ~closing.gates;
    return closing;
}

bool budget_period_is_over(const struct budget *budget, uint64_t now)
{
    uint32_t windowed = budget->shared->arming.windowed;
    return windowed && !(windowed & budget->probed) && budget->state == WINDOW_DONE &&
           now >= budget->period_end;
}

static double rate_of_all(const struct budget *budget, uint32_t gates)
{
    double sum = 0;
    each_gate(gate, gates)
        sum += budget_rate(budget, gate);
    return sum;
}

/*
 * The dearest gates set a window's length, and in so short a time far cheaper ones would see
 * nothing. So if there are such, the two sorts take turns.
 */
static uint32_t gates_in_turn(const struct budget *budget)
{
    uint32_t windowed = budget->shared->arming.windowed, cheap = 0;
    each_gate(gate, windowed)
        if (DEAR_PER_CHEAP * rate_of_all(budget, windowed & gct_group_gates(gate)) <
            rate_of_all(budget, windowed))
            cheap |= 1U << gate;
    return cheap && (budget->due_gates & ~cheap) ? cheap : windowed & ~cheap;
}

/* A debt is paid off by making the period longer. */
static void plan_period(struct budget *budget, uint64_t now)
{
    budget->due_gates = gates_in_turn(budget);
    double share = budget->terms.share;
    double spare =
        INCOME * share - rate_of_all(budget, kept_gates(budget) | 1U << GCT_SAMPLER_GATE);
    double most = budget->has_only_windows ? MOST_FOR_LONE_WINDOWS : MOST_FOR_WINDOWS;
    double for_windows = fmin(fmax(spare, LEAST_FOR_WINDOWS * share), most * share);
    double period_ns =
        fmax(SHORTEST_PERIOD_NS, WINDOW_PER_OVERHEAD * budget->window_cost_ns / for_windows);
    budget->planned_ns = for_windows * period_ns - budget->window_cost_ns;
    double length_ns = budget->planned_ns / rate_of_all(budget, budget->due_gates);
    length_ns = fmin(fmax(length_ns, SHORTEST_WINDOW_NS), period_ns);
    period_ns +=
        fmin(fmax(0, -budget->credit_ns) / fmax(spare, for_windows), MOST_FOR_DEBTS * period_ns);
    budget->period_ns = (uint64_t)period_ns;
    budget->period_end = now + budget->period_ns;
    budget->length_ns = (uint64_t)length_ns;
    budget->opens_at = now + (uint64_t)(erand48(budget->random) * (period_ns - length_ns));
    budget->state = WINDOW_DUE;
}

uint32_t budget_due(struct budget *budget, uint64_t collections, uint64_t now)
{
    struct gct_arming *arming = &budget->shared->arming;
    if (budget->probed & arming->windowed)
        return 0;
    if (budget_period_is_over(budget, now) || (arming->windowed && !budget->period_end)) {
        /* The gates that are armed for good again have had their last period estimated by now. */
        if (budget->period_end && budget->credit_ns > 0)
            __atomic_and_fetch(&arming->windowed, ~affordable(budget, budget->gates & ~GCT_HOT_BIT),
                               __ATOMIC_SEQ_CST);
        __atomic_and_fetch(&arming->windowed, ~budget->idle, __ATOMIC_SEQ_CST);
        if (arming->windowed)
            plan_period(budget, now);
    }
    uint32_t due = kept_gates(budget) & ~budget->probed;
    if (budget->state == WINDOW_DUE && now >= budget->opens_at &&
        !budget->shared->calls.allowance_ns)
        return due | budget->due_gates;
    /* Calls can be filed by collection only while collections are seen. */
    if ((budget->gates & ~budget->probed & GCT_HOT_BIT) &&
        hot_budget_is_due(&budget->hot, budget->shared, collections,
                          has_open_pause(budget->shared, GCT_ALL_GATES)))
        due |= GCT_HOT_BIT |
               (hot_counts_by_collection(budget->shared) && (arming->windowed & GCT_ESSENTIAL_GATES)
                    ? arming->windowed
                    : 0);
    return due;
}

static void open_window(struct budget *budget, uint32_t gates, uint64_t now)
{
    struct gct_arming *arming = &budget->shared->arming;
    budget->state_before = budget->state;
    budget->state = WINDOW_OPEN;
    budget->window_gates = gates & GCT_HOT_BIT ? 0 : gates & arming->windowed;
    if (budget->window_gates)
        budget->opens_at = now;
    budget->window_still_ns = 0;
    arming->window++;
    arming->holders = 0;
    arming->open_until = budget->window_gates ? now + budget->length_ns : UINT64_MAX;
}

void budget_open(struct budget *budget, uint32_t gates, uint64_t collections, uint64_t now)
{
    struct gct_target *shared = budget->shared;
    if (gates & GCT_HOT_BIT) {
        set_limit(budget, GCT_HOT_GATE);
        hot_budget_open(&budget->hot, shared, collections, gates & shared->arming.windowed);
    }
    if (gates & shared->arming.windowed)
        open_window(budget, gates, now);
    each_gate(gate, gates) {
        struct gate_account *account = &budget->accounts[gate];
        account->shut_ns = budget_shut_ns(budget, gate, now);
        account->shut_since = 0;
        account->opened_at = now;
        account->useful_ns = shared->gates[gate].spent_ns - shared->gates[gate].wasted_ns;
        shared->gates[gate].armed_epoch = shared->arming.epoch + 1;
        if (budget->state == WINDOW_OPEN && (budget->window_gates >> gate & 1))
            shared->gates[gate].limit_ns =
                shared->gates[gate].spent_ns + (uint64_t)(OVERDRAFT_NS + budget->planned_ns);
        else if (gate != GCT_HOT_GATE)
            set_limit(budget, gate);
    }
    __atomic_add_fetch(&shared->arming.epoch, 1, __ATOMIC_SEQ_CST);
    __atomic_or_fetch(&shared->arming.armed, gates, __ATOMIC_SEQ_CST);
    budget->probed |= gates;
}

uint64_t budget_next(const struct budget *budget, uint64_t now)
{
    const struct gct_arming *arming = &budget->shared->arming;
    uint64_t next = !arming->windowed              ? UINT64_MAX
                    : budget->state == WINDOW_DUE  ? budget->opens_at
                    : budget->state != WINDOW_OPEN ? budget->period_end
                    : budget->window_gates         ? arming->open_until + CLOSING_DELAY_NS
                                                   : UINT64_MAX;
    if (hot_counts_by_collection(budget->shared) && (budget->gates & ~budget->probed & GCT_HOT_BIT))
        next = MIN(next > now ? next : UINT64_MAX, now + HOT_LOOK_NS);
    return next > now ? next : UINT64_MAX;
}

void budget_skip(struct budget *budget, uint64_t ns)
{
    each_gate(gate, budget->gates)
        budget->accounts[gate].shut_since += budget->accounts[gate].shut_since ? ns : 0;
}

uint64_t budget_shut_ns(const struct budget *budget, unsigned gate, uint64_t now)
{
    const struct gate_account *account = &budget->accounts[gate];
    return account->shut_ns + (account->shut_since ? gained(now, account->shut_since) : 0);
}

uint64_t budget_missed_ns(const struct budget *budget, unsigned gate, uint64_t now)
{
    return gained(budget_shut_ns(budget, gate, now), budget->accounts[gate].still_ns);
}

struct overhead budget_totals(const struct gct_target *target)
{
    struct overhead totals = {0};
    each_gate(gate, GCT_ALL_GATES) {
        totals.hits += target->gates[gate].hits;
        totals.stepped_hits += target->gates[gate].stepped_hits;
        totals.estimated_ns += target->gates[gate].spent_ns;
    }
    return totals;
}
