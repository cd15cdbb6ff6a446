/* Tells userspace when a watched process forks, changes its code or is seized by a debugger. */
#pragma once

#include "hold.h"
#include "pids.h"

#include <bpf/bpf_core_read.h>

#define SIGCHLD 17

__u32 audience = GCT_THE_WATCHED;

GCT_INLINE bool must_be_held(const struct gct_notice *notice)
{
    if (notice->type == GCT_NOTICE_FORK)
        return (notice->flags & GCT_WATCH_HOLD_FORKS) && !notice->shares_memory;
    return (notice->flags & GCT_WATCH_HOLD) &&
           (notice->type == GCT_NOTICE_EXEC || notice->type == GCT_NOTICE_LOADER ||
            notice->type == GCT_NOTICE_STARTED);
}

/* `forked` is the new task of a fork, and otherwise 0. */
GCT_FUNCTION int notify(__u32 type, __u64 forked)
{
    __u32 pid = current_pid();
    const __u32 *watch = bpf_map_lookup_elem(&watched, &pid);
    if (!pid || audience == GCT_NOBODY || (!watch && audience != GCT_EVERYONE))
        return 0;
    const struct task_struct *current = (const void *)bpf_get_current_task(),
                             *task = forked ? (const void *)forked : current;
    __u32 thread = visible_number((__u64)BPF_CORE_READ(task, thread_pid)),
          child = forked ? thread : 0;
    /* Reserve first: a process must not be stopped without someone being told to continue it. */
    struct gct_notice *notice = bpf_ringbuf_reserve(&notices, sizeof(*notice), 0);
    if (!notice)
        return 0;
    __u32 flags = watch ? *watch : 0;
    if (child && watch) {
        __u32 inherited = flags & GCT_WATCH_CHILDREN ? flags : 0;
        bpf_map_update_elem(&watched, &child, &inherited, BPF_ANY);
        flags = inherited;
    }
    *notice = (struct gct_notice){.type = type, .pid = child ?: pid, .parent = pid, .flags = flags};
    notice->time_ns = bpf_ktime_get_ns();
    notice->thread = thread;
    notice->shares_memory = forked && BPF_CORE_READ(task, mm) == BPF_CORE_READ(current, mm);
    if (must_be_held(notice))
        begin_hold(notice, task);
    bool must_wait = notice->waits;
    bpf_ringbuf_submit(notice, 0);
    return must_wait ? wait_for_holder((__u64)task) : 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context)
{
    const struct task_struct *child = (const void *)context->args[1];
    if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid))
        return 0; /* a thread */
    return notify(GCT_NOTICE_FORK, (__u64)child);
}

SEC("raw_tp/sched_process_exec")
int on_exec(void *context)
{
    return notify(GCT_NOTICE_EXEC, 0);
}

/*
 * Attached only while a runtime that may move its code is starting. No probe is safe in such a
 * runtime yet, so its flag is read at each system call instead.
 */
SEC("raw_tp/sys_exit")
int on_system_call(void *context)
{
    __u32 thread = current_tid();
    const __u64 *flag = bpf_map_lookup_elem(&starting, &thread);
    __u8 is_set = 0;
    if (flag)
        bpf_probe_read_user(&is_set, sizeof(is_set), (const void *)*flag);
    if (!is_set || bpf_map_delete_elem(&starting, &thread) != 0)
        return 0;
    return notify(GCT_NOTICE_STARTED, 0);
}

/*
 * A thread that stops under ptrace sends its tracer SIGCHLD. To watch the ptrace() call itself
 * would slow every system call on the machine, or need kprobes, which not every kernel has.
 */
SEC("raw_tp/signal_generate")
int on_signal(struct bpf_raw_tracepoint_args *context)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    if ((int)context->args[0] != SIGCHLD || !BPF_CORE_READ(task, ptrace))
        return 0;
    __u32 pid = current_pid();
    if (!bpf_map_lookup_elem(&undebugged, &pid) || bpf_map_delete_elem(&undebugged, &pid) != 0)
        return 0;
    return notify(GCT_NOTICE_SEIZED, 0);
}
