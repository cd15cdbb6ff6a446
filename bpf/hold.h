/* Keeps the current thread from running on until user/kernel/holder.c has seized it. */
#pragma once

#include "maps.h"
#include "registers.h"
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>

#define JOBCTL_TRAP_STOP (1UL << 19) /* set by PTRACE_INTERRUPT */

/*
 * The holder usually comes within 0.1 ms, and the kernel may not preempt this wait. An ordinary
 * thread may need this very CPU, so the wait for one is short. A real-time one is late only while
 * another CPU is stuck in the kernel, or taken away from a virtual machine.
 */
#define MAX_WAIT_NS 5000000
#define MAX_REAL_TIME_WAIT_NS 100000000
/* Once a real-time thread wants this CPU. It may be the holder, which then runs before this one. */
#define CONTENDED_WAIT_NS 300000
/* Three loops of this many turns outlast the wait. Kernels before 5.17 have no bpf_loop(). */
#define TURNS 160

/* Set while gctrace is suspended, or has fallen behind. */
__u32 holds_are_off = 0;
__u32 holder_is_real_time = 0;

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
    __u64 deadline =
        bpf_ktime_get_ns() + (holder_is_real_time ? MAX_REAL_TIME_WAIT_NS : MAX_WAIT_NS);
    for (int turn = 0; turn < TURNS; turn++)
        if (wait_longer(&deadline))
            break;
    return 0;
}

/* If it sets notice->waits, call wait_for_holder() next. */
GCT_INLINE void begin_hold(struct gct_notice *notice)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    /* A thread can have only one tracer. */
    if (holds_are_off || BPF_CORE_READ(task, ptrace))
        return;
    notice->stack_pointer =
        user_stack_pointer((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
    notice->waits = bpf_ringbuf_output(&holds, notice, sizeof(*notice), BPF_RB_FORCE_WAKEUP) == 0;
}
