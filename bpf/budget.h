/* The kernel's half of the overhead budget: counts the cost, and ends windows. */
#pragma once

#include "engine/spans.h"
#include "lifecycle.h"
#include "routines.h"

/* Call when the epoch has changed. */
GCT_FUNCTION int follow_arming(struct gct_thread *thread, struct gct_target *target)
{
    if (!thread || !target)
        return 0;
    __u32 epoch = target->arming.epoch, lost = ~target->arming.armed;
    for (__u32 gate = 0; gate < GCT_GATES; gate++)
        lost |= (__u32)((thread->epoch - target->gates[gate].armed_epoch) >> 63) << gate;
    thread->epoch = epoch;
    if (lost & target->arming.windowed & GCT_ESSENTIAL_GATES)
        thread->heap_used = 0;
    return gct_lose_gates(thread, lost);
}

/* The gates whose probes are to go as soon as their open spans have ended. */
GCT_INLINE __u32 closing_gates(const struct gct_arming *arming, __u64 now)
{
    return arming->overspent | (now < arming->open_until ? 0 : arming->windowed);
}

GCT_INLINE void open_gates(struct gct_thread *thread, struct gct_target *target, __u64 now)
{
    const struct gct_arming *arming = &target->arming;
    if (thread->epoch != arming->epoch)
        follow_arming(thread, target);
    thread->armed = arming->armed;
    thread->admitted =
        thread->armed & (~closing_gates(arming, now) | (__u32)gct_innermost(thread)->gates);
    thread->broken = arming->broken | arming->overspent;
}

/* Makes a thread or a keyed span a holder of the current window, or ends that. */
GCT_INLINE void hold(struct gct_arming *arming, __u32 *held_window, bool is_holder)
{
    bool held = *held_window == arming->window;
    *held_window = is_holder ? arming->window : 0;
    if (held != is_holder)
        __sync_fetch_and_add(&arming->holders, is_holder ? 1 : -1);
}

/* For gates whose spans cannot be waited for. Userspace then takes the breakpoints out. */
GCT_INLINE void disarm(struct gct_arming *arming, __u32 gates)
{
    if (!(__sync_fetch_and_and(&arming->armed, ~gates) & gates))
        return;
    __sync_fetch_and_add(&arming->epoch, 1);
    notify(GCT_NOTICE_SPENT, 0);
}

GCT_INLINE void enforce_limit(const struct gct_thread *thread, struct gct_target *target)
{
    __u32 gate = thread->gate % GCT_GATES;
    struct gct_arming *arming = &target->arming;
    const struct gct_gate *account = &target->gates[gct_index(gate, GCT_GATES)];
    __u32 gates = 1U << gate | 1U << gct_inner_gate(gate);
    if (account->spent_ns <= account->limit_ns || !gct_has(arming->armed, gate))
        return;
    if (gate == GCT_HOT_GATE) {
        /* A window can open inside a collection. The next one must not be blamed for that. */
        bool is_seen = thread->depth || !(arming->windowed & GCT_ESSENTIAL_GATES);
        target->calls.was_cut = is_seen && target->calls.allowance_ns;
        disarm(arming, GCT_HOT_BIT);
    } else if (!__sync_fetch_and_or(&arming->overspent, gates)) {
        arming->overspent_at = thread->hit.time;
    } else if (account->spent_ns - account->limit_ns > GCT_GRACE_NS) {
        disarm(arming, gates);
    }
}

/* Call after a hit, unless its gate is armed for good and within its limit. */
GCT_FUNCTION int mind_window(struct gct_thread *thread, struct gct_target *target)
{
    if (!thread || !target)
        return 0;
    struct gct_arming *arming = &target->arming;
    enforce_limit(thread, target);
    hold(arming, &thread->held_window,
         gct_innermost(thread)->gates & (arming->windowed | arming->overspent));
    /* Waiting for the next tick of userspace would be far too late. */
    if ((closing_gates(arming, thread->hit.time) & arming->armed) && !arming->holders &&
        !arming->is_noticed && !__sync_lock_test_and_set(&arming->is_noticed, 1))
        notify(GCT_NOTICE_SPENT, 0);
    return 0;
}

GCT_INLINE void charge(struct gct_thread *thread, struct gct_target *target, __u64 ns)
{
    struct gct_gate *gate = &target->gates[gct_index(thread->gate, GCT_GATES)];
    __sync_fetch_and_add(&gate->hits, 1);
    if (thread->hit.stepped)
        __sync_fetch_and_add(&gate->stepped_hits, 1);
    __sync_fetch_and_add(&gate->spent_ns, ns);
    if (!gct_has(thread->admitted, thread->gate))
        __sync_fetch_and_add(&gate->wasted_ns, ns);
    if (thread->hit.hot)
        __sync_fetch_and_add(&target->hot_ns, ns);
    if (gate->spent_ns > gate->limit_ns || target->arming.windowed || target->arming.overspent)
        mind_window(thread, target);
}
