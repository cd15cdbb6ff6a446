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
/* Once another thread wants this CPU. It may be the holder, which then runs before this one. */
#define CONTENDED_WAIT_NS 300000
/* Three loops of this many turns outlast the wait. Kernels before 5.17 have no bpf_loop(). */
#define TURNS 64

struct wait {
    __u64 deadline, quiet_flags;
};

/* A request to reschedule is among these, in a bit that differs between kernels. */
GCT_INLINE __u64 thread_flags(void)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    return BPF_CORE_READ(task, thread_info.flags);
}

GCT_FUNCTION int is_wait_over(struct wait *wait)
{
    if (!wait)
        return true;
    const struct task_struct *task = (const void *)bpf_get_current_task();
    __u64 now = bpf_ktime_get_ns();
    if ((thread_flags() & ~wait->quiet_flags) && now + CONTENDED_WAIT_NS < wait->deadline)
        wait->deadline = now + CONTENDED_WAIT_NS;
    return (BPF_CORE_READ(task, jobctl) & JOBCTL_TRAP_STOP) || now > wait->deadline;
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

/* Takes thread_flags() from before begin_hold(). */
GCT_FUNCTION int wait_for_holder(__u64 quiet_flags)
{
    struct wait wait = {bpf_ktime_get_ns() + MAX_WAIT_NS, quiet_flags};
    for (int turn = 0; turn < TURNS; turn++)
        if (wait_longer(&wait))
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
