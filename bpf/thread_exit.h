/* A thread that exits inside a span, by pthread_exit or cancellation, hits no further probe. */
#pragma once

#include "budget.h"
#include "open_pauses.h"

#include <bpf/bpf_core_read.h>

#define PF_EXITING 0x4
#define SIGNAL_GROUP_EXIT 0x4

/* What is under way when the whole process ends is not lost, just unfinished. */
GCT_INLINE void settle_spans(struct gct_thread *thread, bool process_ends)
{
    struct gct_target *target = target_of(thread);
    if (!target || !target->live || target->serial != thread->serial)
        return;
    if (process_ends) {
        __sync_val_compare_and_swap(&target->exited_at, 0, bpf_ktime_get_ns());
        return;
    }
    /* An unconfirmed span was no collection yet. The JVM ends its VM thread in such a safepoint. */
    if (thread->depth && !(thread->spans[0].flags & GCT_TENTATIVE) &&
        gct_is_armed_since(target, thread->spans[0].gate, thread->epoch))
        __sync_fetch_and_add(&target->lost[GCT_ABANDONED], thread->depth);
    hold(&target->arming, &thread->held_window, false);
    if (thread->shown_pause)
        withdraw_pause(thread, thread->batch.thread);
}

/* Whether one thread is ending all the others, in order to run another program. */
GCT_INLINE bool is_in_exec(const struct signal_struct *signal)
{
    if (bpf_core_field_exists(signal->group_exec_task))
        return BPF_CORE_READ(signal, group_exec_task);
    return BPF_CORE_READ((const struct signal_struct___old *)signal, group_exit_task);
}

SEC("raw_tp/sched_process_exit")
int on_thread_exit(void *context)
{
    struct gct_thread *thread = known_thread();
    const struct task_struct *task = (const void *)bpf_get_current_task();
    bool process_ends = BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT;
    if (thread)
        settle_spans(thread, process_ends);
    /* The kernel finds a process's breakpoints through one thread, at first the main one. */
    if ((BPF_CORE_READ(task, group_leader, flags) & PF_EXITING) && !process_ends &&
        !is_in_exec(BPF_CORE_READ(task, signal)))
        notify(GCT_NOTICE_THREAD_EXIT, 0);
    return 0;
}
