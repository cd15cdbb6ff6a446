/*
 * Finds out whether the kernel single-steps a site, which costs ten times as much as emulating it.
 * The planner knows only what every kernel emulates, and newer ones emulate more.
 */
#pragma once

#include "maps.h"
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>

/* Call at the hit after the doubtful site's, before the thread's load bias is overwritten. */
GCT_FUNCTION int settle_stepping(struct gct_thread *thread, struct gct_target *target)
{
    if (!thread || !target)
        return 0;
    __u32 first = (__u32)thread->doubtful_site, serial = thread->doubtful_site >> 32;
    thread->doubtful_site = 0;
    struct gct_op *op = bpf_map_lookup_elem(&ops, &first);
    if (!op || op->serial != serial)
        return 0;
    /* The kernel keeps the address of the last instruction that it stepped. */
    const struct task_struct *task = (const void *)bpf_get_current_task();
    bool stepped = BPF_CORE_READ(task, utask, vaddr) == op->address + thread->regs[GCT_REG_BIAS];
    op->stepping = stepped ? GCT_STEPPED : GCT_EMULATED;
    if (!stepped)
        return 0;
    struct gct_gate *gate = &target->gates[gct_index(op->site_gate, GCT_GATES)];
    __sync_fetch_and_add(&gate->stepped_hits, 1);
    __sync_fetch_and_add(&gate->spent_ns, target->costs.step_ns);
    thread->meter.owed_ns += op->flags & GCT_HOT ? 0 : target->costs.step_ns;
    return 0;
}
