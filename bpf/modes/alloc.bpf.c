/*
 * The routines of --alloc: they send each allocation, or a sample of them, to userspace with the
 * top of the stack. A record is made from one hit, so disarming the sites can never mix two up.
 */
#include "routines.h"
#include "runtimes/allocators.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct draft);
} drafts SEC(".maps");

SEC("uprobe")
int on_allocation(struct pt_regs *regs)
{
    struct gct_thread *thread = known_thread();
    if (!thread)
        return 0;
    __u64 began = bpf_ktime_get_ns();
    struct draft *draft = bpf_task_storage_get(&drafts, bpf_get_current_task_btf(), NULL,
                                               BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (draft)
        record(draft, thread, regs);
    else
        count_loss(thread, GCT_MAP_FULL);

    thread->meter.owed_ns += charge_routine(thread, began);
    return run_routines(regs, thread);
}
