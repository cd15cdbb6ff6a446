/* Copies arm64's registers into the form that the portable code reads. */
#pragma once

#include "engine/thread.h"
#include "gctrace/arch/arm64.h"
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

GCT_INLINE __u64 program_counter(const struct pt_regs *regs)
{
    return regs->pc;
}

GCT_INLINE __u64 user_stack_pointer(const struct pt_regs *regs)
{
    return regs->sp;
}

GCT_INLINE __u64 frame_pointer(const struct pt_regs *regs)
{
    return regs->regs[GCT_FRAME_POINTER];
}

/* The address of the C library's table of the current thread's blocks of thread-local storage. */
GCT_INLINE __u64 thread_local_blocks(void)
{
    __u64 table = 0;
    const void *own = (const void *)bpf_get_current_task_btf()->thread.uw.tp_value;
    bpf_probe_read_user(&table, sizeof(table), own);
    return table;
}

/* At every hit: all that the shortcuts read. */
GCT_INLINE void load_position(struct gct_thread *thread, const struct pt_regs *regs,
                              __u64 linked_at)
{
    thread->regs[GCT_REG_BIAS] = regs->pc - linked_at;
    thread->regs[GCT_FRAME_POINTER] = regs->regs[GCT_FRAME_POINTER];
    thread->regs[GCT_LINK_REGISTER] = regs->regs[GCT_LINK_REGISTER];
    thread->stack_pointer = regs->sp;
}

GCT_INLINE void copy_registers(__u64 *to, const struct pt_regs *regs)
{
    /* The verifier allows only fixed offsets into the registers. */
#pragma unroll
    for (int i = 0; i <= GCT_LINK_REGISTER; i++)
        to[i] = ((const volatile struct pt_regs *)regs)->regs[i];
    to[GCT_LINK_REGISTER + 1] = regs->sp;
}

/* Only at a hit that the shortcuts do not finish. */
GCT_INLINE void load_registers(struct gct_thread *thread, const struct pt_regs *regs)
{
    copy_registers(thread->regs, regs);
    thread->flag_state = (__u32)(regs->pstate >> 28 & 15);
}
