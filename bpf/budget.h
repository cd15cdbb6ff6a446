/* The kernel's half of the overhead budget: counts the cost, and shuts a tier that overspends. */
#pragma once

#include "lifecycle.h"

GCT_INLINE void charge(struct gct_target *target, const struct gct_op *first, __u64 now)
{
    struct gct_gate *gate = &target->gates[gct_index(first->site_tier, GCT_TIER_SLOTS)];
    __sync_fetch_and_add(&gate->hits[first->stepped & 1], 1);
    if (first->flags & GCT_HOT)
        __sync_fetch_and_add(&target->hot_ns, target->hit_ns[first->stepped & 1]);

    /* Userspace takes the breakpoints out. Waiting for its next tick would be far too late. */
    __u64 epoch = gate->epoch;
    if (gate->limit_ns != ~0ULL && gct_is_armed(epoch) &&
        gct_spent_ns(target, gate) > gate->limit_ns &&
        __sync_val_compare_and_swap(&gate->epoch, epoch, epoch + 1) == epoch) {
        gate->shut_at = now;
        notify(GCT_NOTICE_OVERSPENT, 0);
    }
}
