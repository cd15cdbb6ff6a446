/* Hands a hit of --types to the routine of its runtime. */
#pragma once

#include "gctrace/runtimes/type_routines.h"
#include "runtimes/cpython.h"
#include "runtimes/moarvm.h"

const volatile __u32 labels[GCT_TYPE_ROUTINES] SEC(GCT_ROUTINE_LABELS) = {0};

GCT_INLINE void count_types(struct gct_thread *thread, struct gct_target *target)
{
    bool budgeted = target->gates[GCT_HOT_GATE].limit_ns != ~0ULL;
    __u64 start = bpf_ktime_get_ns();
    /* One hit on the collector's own thread, so its time can be taken off the pause. */
    if (thread->routine_label == labels[GCT_CPYTHON_GARBAGE]) {
        walk_garbage(thread, budgeted);
        thread->meter.routine_ns += charge_routine(thread, start);
        return;
    }
    if (thread->routine_label == labels[GCT_MOAR_FREE_NURSERY])
        walk_nursery(thread, budgeted);
    else if (thread->routine_label == labels[GCT_MOAR_FREE_OLD])
        count_old(thread);
    __sync_fetch_and_add(&target->hot_ns, charge_routine(thread, start));
}
