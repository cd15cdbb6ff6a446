/* Gives userspace the registers of each thread of a process, without stopping any. */
#pragma once

#include "lifecycle.h"

SEC("iter/task")
int list_registers(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    if (!task)
        return 0;
    const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);
    struct gct_thread_registers found = {.pc = program_counter(regs),
                                         .stack_pointer = user_stack_pointer(regs)};
    found.thread = visible_number((__u64)BPF_CORE_READ(task, thread_pid));
    copy_registers(found.regs, regs);
    bpf_seq_write(context->meta->seq, &found, sizeof(found));
    return 0;
}
