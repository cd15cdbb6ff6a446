/* The kernel's half of the overhead budget: counts the cost, and shuts a tier that overspends. */
#pragma once

#include "lifecycle.h"

/* Call at each collection. Epoch 1 began before any collection, so it always counts as covered. */
GCT_INLINE void note_coverage(struct gct_gate *gate)
{
    __u64 epoch = gate->epoch;
    if (gct_is_armed(epoch) && (epoch == 1 || epoch == gate->collection_epoch))
        __sync_fetch_and_add(&gate->covered, 1);
    if (epoch != gate->collection_epoch)
        gate->collection_epoch = epoch;
}

GCT_INLINE void charge(struct gct_target *target, __u32 tier, const struct gct_hit *hit, __u64 ns)
{
    struct gct_gate *gate = &target->gates[gct_index(tier, GCT_TIER_SLOTS)];
    __sync_fetch_and_add(&gate->hits, 1);
    if (hit->stepped)
        __sync_fetch_and_add(&gate->stepped_hits, 1);
    __sync_fetch_and_add(&gate->spent_ns, ns);
    if (hit->hot)
        __sync_fetch_and_add(&target->hot_ns, ns);

    /* Userspace takes the breakpoints out. Waiting for its next tick would be far too late. */
    __u64 epoch = gate->epoch;
    if (gate->spent_ns > gate->limit_ns && gct_is_armed(epoch) &&
        __sync_val_compare_and_swap(&gate->epoch, epoch, epoch + 1) == epoch) {
        gate->shut_at = hit->time;
        notify(GCT_NOTICE_OVERSPENT, 0);
    }
}
