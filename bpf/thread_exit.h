/* A thread that exits inside a span, by pthread_exit or cancellation, hits no further probe. */
#pragma once

#include "lifecycle.h"
#include "routines.h"

#include <bpf/bpf_core_read.h>

#define PF_EXITING 0x4
#define SIGNAL_GROUP_EXIT 0x4

SEC("raw_tp/sched_process_exit")
int on_thread_exit(void *context)
{
    struct gct_thread *thread = known_thread();
    /* An unconfirmed span was no collection yet. The JVM ends its VM thread in such a safepoint. */
    bool in_span = thread && thread->depth && !(thread->spans[0].flags & GCT_TENTATIVE);
    struct gct_target *target = in_span ? target_of(thread) : NULL;
    const struct task_struct *task = (const void *)bpf_get_current_task();
    /* What is under way when the whole process ends is not lost, just unfinished. */
    if (target && target->live && target->serial == thread->serial &&
        !(BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT))
        __sync_fetch_and_add(&target->lost[GCT_ABANDONED], thread->depth);
    /* The kernel finds a process's breakpoints through one thread, at first the main one. */
    if ((BPF_CORE_READ(task, group_leader, flags) & PF_EXITING) &&
        !(BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT) &&
        !BPF_CORE_READ(task, signal, group_exec_task))
        notify(GCT_NOTICE_THREAD_EXIT, 0);
    return 0;
}
