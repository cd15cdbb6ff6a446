/*
 * Keeps the current thread from running on until user/kernel/holder.c has seized it, or the child
 * that it is forking. That child starts only when its parent goes on.
 */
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
/* The wait left once a real-time thread wants this CPU: it may be the holder, which we block. */
#define CONTENDED_WAIT_NS 300000
/* Three loops of this many turns outlast the wait. Kernels before 5.17 have no bpf_loop(). */
#define TURNS 160

/* Set while gctrace is suspended, or has fallen behind. */
__u32 holds_are_off = 0;
__u32 holder_is_real_time = 0;

struct wait {
    __u64 deadline;
    __u64 held; /* the task that is to be seized */
};

/* Only a kernel with group scheduling links a thread to its run queue. */
GCT_INLINE bool is_cpu_wanted(const struct task_struct *task)
{
    return bpf_core_field_exists(task->se.cfs_rq) &&
           BPF_CORE_READ(task, se.cfs_rq, rq, rt.rt_nr_running);
}

GCT_FUNCTION int is_wait_over(struct wait *wait)
{
    if (!wait)
        return true;
    __u64 now = bpf_ktime_get_ns();
    if (is_cpu_wanted((const void *)bpf_get_current_task()) &&
        now + CONTENDED_WAIT_NS < wait->deadline)
        wait->deadline = now + CONTENDED_WAIT_NS;
    const struct task_struct *held = (const void *)wait->held;
    return (BPF_CORE_READ(held, jobctl) & JOBCTL_TRAP_STOP) || now > wait->deadline;
}

GCT_FUNCTION int wait_briefly(struct wait *wait)
{
    for (int turn = 0; turn < TURNS; turn++)
        if (is_wait_over(wait))
            return true;
    return false;
}

GCT_FUNCTION int wait_longer(struct wait *wait)
{
    for (int turn = 0; turn < TURNS; turn++)
        if (wait_briefly(wait))
            return true;
    return false;
}

GCT_FUNCTION int wait_for_holder(__u64 held)
{
    __u64 most_ns = holder_is_real_time ? MAX_REAL_TIME_WAIT_NS : MAX_WAIT_NS;
    struct wait wait = {bpf_ktime_get_ns() + most_ns, held};
    for (int turn = 0; turn < TURNS; turn++)
        if (wait_longer(&wait))
            break;
    return 0;
}

/* If it sets notice->waits, call wait_for_holder() next. */
GCT_INLINE void begin_hold(struct gct_notice *notice, const struct task_struct *held)
{
    /* A thread can have only one tracer. */
    if (holds_are_off || BPF_CORE_READ(held, ptrace))
        return;
    notice->stack_pointer =
        user_stack_pointer((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
    notice->waits = bpf_ringbuf_output(&holds, notice, sizeof(*notice), BPF_RB_FORCE_WAKEUP) == 0;
}
