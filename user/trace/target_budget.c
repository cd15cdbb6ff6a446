/* Applies the budget to a target's probes. */
#include "base/units.h"
#include "trace/target_arming.h"
#include "trace/target_lookout.h"
#include "trace/target_unseen.h"
#include <sys/param.h>

/* What it costs the process to place a probe and remove it, since its page is copied. */
#define PLACING_NS 5000

void target_settle(struct target *target, uint64_t now)
{
    struct gct_target *shared = target->shared;
    budget_settle(&target->budget, now);
    if (shared->heap.floor)
        heap_history_add(
            &target->arena, &target->heap_history,
            (struct heap_point){
                .at_ns = now - target->began,
                .floor_bytes = __atomic_exchange_n(&shared->heap.floor, 0, __ATOMIC_RELAXED),
                .peak_bytes = __atomic_exchange_n(&shared->heap.peak, 0, __ATOMIC_RELAXED),
                .capacity_bytes = shared->figures.at[GCT_HEAP_CAPACITY]});
}

static void disarm(struct target *target, uint32_t gates)
{
    each_gate(gate, gates & ~(1U << GCT_SAMPLER_GATE)) {
        vec_each(probes, &target->probes[gate]) {
            if (!*probes)
                continue;
            /* No BPF program counts the hits on closing links. Hot ones fill that time. */
            double rate = gate == GCT_HOT_GATE ? target->shared->hot_ns > 0
                                               : budget_rate(&target->budget, gate);
            budget_charge(&target->budget, gate,
                          rate * (double)probes_disarm(*probes) +
                              (double)(probes_count(*probes) * PLACING_NS));
        }
    }
}

/* The heap's size after the last collection that was seen says nothing of the next that will be. */
static void forget_heap(struct gct_target *shared, uint32_t gates)
{
    if (gates & GCT_ESSENTIAL_GATES)
        shared->heap.used = shared->heap.used_at = shared->heap.threads = 0;
}

static void arm(struct target *target, uint32_t gates, const struct process *process)
{
    struct error ignored;
    if (!gates || !pacer_allows(&target->engine->pacer))
        return;
    if (target_arm_gates(target, gates, process, &ignored) < 0) {
        disarm(target, gates);
        return;
    }
    forget_heap(target->shared, gates);
    budget_open(&target->budget, gates, unseen_collections(target), monotonic_ns());
}

/* Without the runtime's own count, any work that it did unprobed may have had collections. */
static void wake(struct target *target, const struct process *process)
{
    target->shared->arming.broken |= target->budget.gates;
    arm(target, target->budget.gates, process);
    if (!target->budget.probed)
        return;
    target->is_dormant = target->is_waking = false;
    unseen_note_dormancy(target, process);
}

uint64_t target_balance(struct target *target, const struct process *process)
{
    struct budget *budget = &target->budget;
    if (!target->began || target->ended || target->is_suspended)
        return UINT64_MAX;
    if (target->is_waking)
        wake(target, process);
    if (target->is_dormant)
        return UINT64_MAX;
    uint64_t now = monotonic_ns();
    target_settle(target, now);
    struct closing closing = budget_close(budget, unseen_collections(target), now);
    disarm(target, closing.gates);
    lookout_adjust(target, process);
    uint64_t next_poll = lookout_poll(target);
    if (closing.gates)
        unseen_take_sample(target, &closing, process);
    if (closing.gates || budget_period_is_over(budget, now))
        unseen_fill(target, process, false);
    arm(target, budget_due(budget, unseen_collections(target), monotonic_ns()), process);
    return MIN(next_poll, budget_next(budget, monotonic_ns()));
}

void target_estimate(struct target *target, const struct process *process, bool is_last)
{
    if (!target->began || target->ended)
        return;
    if (is_last)
        target_settle(target, monotonic_ns());
    lookout_read(target, is_last);
    if (target->is_dormant)
        unseen_note_dormancy(target, process);
    else
        unseen_fill(target, process, is_last);
}

double target_coverage(const struct target *target, unsigned gate, uint64_t now)
{
    uint64_t end = target->ended ?: now, shut_ns = budget_shut_ns(&target->budget, gate, end),
             traced_ns = end - target->began;
    return !shut_ns ? 1 : shut_ns >= traced_ns ? 0 : 1 - (double)shut_ns / (double)traced_ns;
}
