/*
 * The few kernel types that the BPF programs use, with only the fields that they read.
 * libbpf relocates each access against the running kernel's BTF.
 */
#pragma once

#include <linux/types.h>

#include "pt_regs.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct signal_struct {
    int nr_threads;
    struct task_struct *group_exec_task;
    unsigned int flags;
};

struct thread_info {
    unsigned long flags;
};

struct uprobe_task {
    unsigned long vaddr;
};

struct task_struct {
    struct uprobe_task *utask;
    struct thread_info thread_info;
    unsigned int flags;
    unsigned int ptrace;
    unsigned long jobctl;
    int pid;
    int tgid;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct signal_struct *signal;
};

#pragma clang attribute pop
