#include "trace/budget.h"

#include <math.h>
#include <stddef.h>

#define LEAST_BUCKET_NS 20e6
/* The cost of a hit is an estimate, and arming has a cost of its own. */
#define MARGIN 0.9

static double bucket_size(const struct budget *budget, enum gct_tier tier)
{
    double window_ns =
        fmax(2 * BUDGET_TICK_NS, tier == GCT_TIER_PHASES ? (double)budget->terms.window_ns : 0);
    return fmax(LEAST_BUCKET_NS, budget->terms.share * window_ns);
}

void budget_init(struct budget *budget, struct budget_terms terms, uint64_t now)
{
    *budget = (struct budget){.terms = terms, .settled_at = now};
    for (enum gct_tier tier = 0; tier < GCT_TIERS; tier++)
        budget->tiers[tier] = (struct bucket_state){
            .credit_ns = tier == GCT_TIER_ESSENTIAL ? 0 : bucket_size(budget, GCT_TIER_COUNTERS),
            .shut_since = now};
}

static void set_limit(const struct budget *budget, struct gct_target *target, enum gct_tier tier)
{
    const struct bucket_state *bucket = &budget->tiers[tier];
    bool unlimited = tier == GCT_TIER_ESSENTIAL || isinf(budget->terms.share);
    target->gates[tier].limit_ns =
        unlimited ? UINT64_MAX : bucket->spent_ns + (uint64_t)fmax(0, bucket->credit_ns);
}

void budget_settle(struct budget *budget, struct gct_target *target, uint64_t now)
{
    if (isinf(budget->terms.share))
        return;
    double income = MARGIN * budget->terms.share * (double)(now - budget->settled_at);
    budget->settled_at = now;
    for (enum gct_tier tier = 0; tier < GCT_TIERS; tier++) {
        struct bucket_state *bucket = &budget->tiers[tier];
        uint64_t spent = target->gates[tier].spent_ns;
        bucket->credit_ns += income - (double)(spent - bucket->spent_ns);
        bucket->spent_ns = spent;
        /* Essential sites never owe more than a bucket, so that a calmer time can arm the rest. */
        double size = bucket_size(budget, tier), most = tier == GCT_TIER_ESSENTIAL ? 0 : size;
        income = fmax(0, bucket->credit_ns - most);
        bucket->credit_ns = fmin(bucket->credit_ns, most);
        if (tier == GCT_TIER_ESSENTIAL)
            bucket->credit_ns = fmax(bucket->credit_ns, -size);
        set_limit(budget, target, tier);

        const struct gct_gate *gate = &target->gates[tier];
        if (!bucket->shut_since && !gct_is_armed(__atomic_load_n(&gate->epoch, __ATOMIC_ACQUIRE)))
            bucket->shut_since = gate->shut_at && gate->shut_at < now ? gate->shut_at : now;
    }
}

bool budget_is_open(const struct budget *budget, enum gct_tier tier)
{
    return !budget->tiers[tier].shut_since;
}

bool budget_can_open(const struct budget *budget, enum gct_tier tier)
{
    return !budget_is_open(budget, tier) &&
           budget->tiers[tier].credit_ns >= bucket_size(budget, tier);
}

uint64_t budget_shut_ns(const struct budget *budget, enum gct_tier tier, uint64_t now)
{
    const struct bucket_state *bucket = &budget->tiers[tier];
    return bucket->shut_ns + (bucket->shut_since ? gained(now, bucket->shut_since) : 0);
}

void budget_open(struct budget *budget, struct gct_target *target, enum gct_tier tier, uint64_t now)
{
    budget->tiers[tier].shut_ns = budget_shut_ns(budget, tier, now);
    budget->tiers[tier].shut_since = 0;
    set_limit(budget, target, tier);
    target->gates[tier].shut_at = 0;
    __atomic_add_fetch(&target->gates[tier].epoch, 1, __ATOMIC_RELEASE);
}

struct overhead budget_totals(const struct gct_target *target)
{
    struct overhead totals = {0};
    for (enum gct_tier tier = 0; tier < GCT_TIERS; tier++) {
        totals.hits += target->gates[tier].hits;
        totals.stepped_hits += target->gates[tier].stepped_hits;
        totals.estimated_ns += target->gates[tier].spent_ns;
    }
    return totals;
}
