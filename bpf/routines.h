/*
 * Routines are programs in their own objects, for work that is more than timing: copying a stack,
 * walking a nursery. Only those of the modes in use are loaded. The site program reaches them by
 * tail call, after its own ops, with the thread's state ready.
 */
#pragma once

#include "maps.h"
#include "vmlinux.h"

/*
 * Hands the hit to the next routine that is due. Every uprobe program must end with this, even if
 * no routine could follow it, because the tail call also keeps the host safe.
 *
 * From Linux 6.13 (commit a76ab5731e32), a program of this type that uses 64 bytes of stack or more
 * gets one private stack for each CPU. A uprobe program can be preempted, so a second hit on that
 * CPU would overwrite the frames of the first. check_max_stack_depth(), in the kernel's
 * bpf/verifier.c, gives no private stack to a program in which any function has a tail call.
 * tests/unit/private_stack.c checks that each has one.
 */
GCT_INLINE int run_routines(struct pt_regs *regs, struct gct_thread *thread)
{
    for (__u32 routine = 0; routine < TRACE_MODES; routine++) {
        if (thread->routines_due >> routine & 1) {
            thread->routines_due &= ~(1U << routine);
            bpf_tail_call(regs, &routines, routine);
        }
    }
    return 0;
}

/* The current thread's state, or NULL if it has never hit a probe. */
GCT_INLINE struct gct_thread *known_thread(void)
{
    return bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);
}

GCT_INLINE struct gct_target *target_of(const struct gct_thread *thread)
{
    __u32 slot = thread->target;
    return bpf_map_lookup_elem(&targets, &slot);
}

/* Books the time that a routine has taken since it began to the site's gate, and returns it. */
GCT_INLINE __u64 charge_routine(struct gct_thread *thread, __u64 began)
{
    __u64 spent = bpf_ktime_get_ns() - began;
    struct gct_target *target = target_of(thread);
    if (target)
        __sync_fetch_and_add(&target->gates[gct_index(thread->gate, GCT_GATES)].spent_ns, spent);
    return spent;
}

/* A thread's spans learn that their probes have been out only at its next hit. */
GCT_INLINE bool is_timed_in_full(const struct gct_thread *thread, const struct gct_span *span,
                                 const struct gct_target *target)
{
    return !(span->flags & GCT_UNARMED) &&
           gct_is_armed_since(target, gct_inner_gate(span->gate), thread->epoch);
}

GCT_INLINE void count_loss(const struct gct_thread *thread, enum gct_loss loss)
{
    struct gct_target *target = target_of(thread);
    if (target)
        __sync_fetch_and_add(&target->lost[loss], 1);
}
