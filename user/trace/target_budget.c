/* Applies the budget to a target's probes. */
#include "base/units.h"
#include "trace/target_arming.h"

void target_settle(struct target *target, uint64_t now)
{
    struct gct_target *shared = target->shared;
    budget_settle(&target->budget, shared, now);
    if (shared->heap.floor)
        heap_history_add(
            &target->arena, &target->heap_history,
            (struct heap_point){
                .at_ns = now - target->began,
                .floor_bytes = __atomic_exchange_n(&shared->heap.floor, 0, __ATOMIC_RELAXED),
                .peak_bytes = __atomic_exchange_n(&shared->heap.peak, 0, __ATOMIC_RELAXED),
                .capacity_bytes = shared->figures.at[GCT_HEAP_CAPACITY]});
}

static void shut_tier(struct target *target, enum gct_tier tier)
{
    uint64_t trapping_ns = 0;
    vec_each(probes, &target->probes[tier])
        trapping_ns = probes_disarm(*probes) ?: trapping_ns;
    /* Hits on closing links run no BPF program to count them, so assume they take all that time. */
    if (tier == GCT_TIER_COUNTERS && target->shared->hot_ns)
        __atomic_add_fetch(&target->shared->gates[tier].spent_ns, trapping_ns, __ATOMIC_RELAXED);
}

void target_balance(struct target *target, const struct process *process)
{
    struct budget *budget = &target->budget;
    if (!target->began || target->ended || target->is_suspended)
        return;
    target_settle(target, monotonic_ns());
    for (enum gct_tier tier = 0; tier < GCT_TIERS; tier++) {
        if (budget_is_open(budget, tier))
            continue;
        struct error ignored;
        bool open = budget_can_open(budget, tier);
        for (size_t i = 0; open && i < target->probes[tier].len; i++)
            open = target_arm(target, target->probes[tier].at[i], &target->program.mapped.at[i],
                              tier, process, &ignored) == 0;
        if (open)
            budget_open(budget, target->shared, tier, monotonic_ns());
        else
            shut_tier(target, tier);
    }
}

double target_coverage(const struct target *target, enum gct_tier tier, uint64_t now)
{
    uint64_t end = target->ended ?: now, shut_ns = budget_shut_ns(&target->budget, tier, end),
             traced_ns = end - target->began;
    return !shut_ns ? 1 : shut_ns >= traced_ns ? 0 : 1 - (double)shut_ns / (double)traced_ns;
}
