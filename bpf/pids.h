/* Processes and threads, by the numbers that they have in gctrace's pid namespace. */
#pragma once

#include "maps.h"
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>

#define MAX_PID_NS_LEVEL 32

/* The inode of that namespace. */
const volatile __u32 pid_namespace = 0;

/* The number that gctrace knows a pid by, or 0 if that lies outside its namespace. */
GCT_FUNCTION __u32 visible_number(__u64 address)
{
    const struct pid *pid = (const struct pid *)address;
    __u32 deepest = BPF_CORE_READ(pid, level);
    const char *numbers = (const char *)pid + bpf_core_field_offset(struct pid, numbers);
    for (__u64 level = 0; level <= MAX_PID_NS_LEVEL && level <= deepest; level++) {
        const struct upid *upid = (const void *)(numbers + level * bpf_core_type_size(struct upid));
        if (BPF_CORE_READ(upid, ns, ns.inum) == pid_namespace)
            return (__u32)BPF_CORE_READ(upid, nr);
    }
    return 0;
}

GCT_INLINE __u32 current_pid(void)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    return visible_number((__u64)BPF_CORE_READ(task, group_leader, thread_pid));
}

GCT_INLINE __u32 current_tid(void)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    return visible_number((__u64)BPF_CORE_READ(task, thread_pid));
}
