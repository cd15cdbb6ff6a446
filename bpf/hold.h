/* Keeps the current thread from running on. user/kernel/holder.c explains the two ways. */
#pragma once

#include "maps.h"
#include "registers.h"
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>

#define SIGSTOP 19
#define JOBCTL_TRAP_STOP (1UL << 19) /* set by PTRACE_INTERRUPT */

/* The holder usually comes within 0.1 ms. The kernel may not preempt this wait, so it is short. */
#define MAX_WAIT_NS 5000000
/* Once a real-time thread wants this CPU. It may be the holder, which then runs before this one. */
#define CONTENDED_WAIT_NS 300000
/* Three loops of this many turns outlast the wait. Kernels before 5.17 have no bpf_loop(). */
#define TURNS 64

/* Only a kernel with group scheduling links a thread to its run queue. */
GCT_INLINE bool is_cpu_wanted(const struct task_struct *task)
{
    return bpf_core_field_exists(task->se.cfs_rq) &&
           BPF_CORE_READ(task, se.cfs_rq, rq, rt.rt_nr_running);
}

GCT_FUNCTION int is_wait_over(__u64 *deadline)
{
    if (!deadline)
        return true;
    const struct task_struct *task = (const void *)bpf_get_current_task();
    __u64 now = bpf_ktime_get_ns();
    if (is_cpu_wanted(task) && now + CONTENDED_WAIT_NS < *deadline)
        *deadline = now + CONTENDED_WAIT_NS;
    return (BPF_CORE_READ(task, jobctl) & JOBCTL_TRAP_STOP) || now > *deadline;
}

GCT_FUNCTION int wait_briefly(__u64 *deadline)
{
    for (int turn = 0; turn < TURNS; turn++)
        if (is_wait_over(deadline))
            return true;
    return false;
}

GCT_FUNCTION int wait_longer(__u64 *deadline)
{
    for (int turn = 0; turn < TURNS; turn++)
        if (wait_briefly(deadline))
            return true;
    return false;
}

GCT_FUNCTION int wait_for_holder(void)
{
    __u64 deadline = bpf_ktime_get_ns() + MAX_WAIT_NS;
    for (int turn = 0; turn < TURNS; turn++)
        if (wait_longer(&deadline))
            break;
    return 0;
}

/* Sets notice->hold. If that is GCT_HELD_BY_PTRACE, call wait_for_holder() next. */
GCT_INLINE void begin_hold(struct gct_notice *notice)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    /* A debugger would see either kind of stop. */
    if (BPF_CORE_READ(task, ptrace))
        return;
    /* A signal stops every thread, and makes some of their system calls fail with EINTR. */
    bool has_busy_threads =
        notice->type == GCT_NOTICE_LOADER && BPF_CORE_READ(task, signal, nr_threads) > 1;
    if ((notice->flags & GCT_WATCH_OWN_CHILD) && !has_busy_threads) {
        if (bpf_send_signal_thread(SIGSTOP) == 0)
            notice->hold = GCT_HELD_BY_SIGNAL;
        return;
    }
    notice->stack_pointer =
        user_stack_pointer((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
    if (bpf_ringbuf_output(&holds, notice, sizeof(*notice), BPF_RB_FORCE_WAKEUP) == 0)
        notice->hold = GCT_HELD_BY_PTRACE;
}
