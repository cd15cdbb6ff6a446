/* Copies x86-64's registers into the form that the portable code reads. */
#pragma once

#include "engine/thread.h"
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

GCT_INLINE __u64 program_counter(const struct pt_regs *regs)
{
    return regs->ip;
}

GCT_INLINE __u64 user_stack_pointer(const struct pt_regs *regs)
{
    return regs->sp;
}

GCT_INLINE __u64 frame_pointer(const struct pt_regs *regs)
{
    return regs->bp;
}

/* The address of the C library's table of the current thread's blocks of thread-local storage. */
GCT_INLINE __u64 thread_local_blocks(void)
{
    __u64 table = 0;
    const __u64 *own = (const void *)bpf_get_current_task_btf()->thread.fsbase;
    bpf_probe_read_user(&table, sizeof(table), own + 1);
    return table;
}

/* At every hit: all that the shortcuts read. */
GCT_INLINE void load_position(struct gct_thread *thread, const struct pt_regs *regs,
                              __u64 linked_at)
{
    thread->regs[GCT_REG_BIAS] = regs->ip - linked_at;
    thread->stack_pointer = regs->sp;
}

GCT_INLINE void copy_registers(__u64 *to, const struct pt_regs *regs)
{
    to[0] = regs->ax, to[1] = regs->cx, to[2] = regs->dx, to[3] = regs->bx;
    to[4] = regs->sp, to[5] = regs->bp, to[6] = regs->si, to[7] = regs->di;
    to[8] = regs->r8, to[9] = regs->r9, to[10] = regs->r10, to[11] = regs->r11;
    to[12] = regs->r12, to[13] = regs->r13, to[14] = regs->r14, to[15] = regs->r15;
}

/* Only at a hit that the shortcuts do not finish. */
GCT_INLINE void load_registers(struct gct_thread *thread, const struct pt_regs *regs)
{
    copy_registers(thread->regs, regs);
    /* CF, PF, ZF, SF and OF as bits 0 to 4, the order that the decoder's truth tables use. */
    __u64 flags = regs->flags;
    thread->flag_state =
        (__u32)((flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16));
}
