/* The kernel's record of a thread's registers on arm64. It starts as ptrace's fixed one does. */
#pragma once

struct pt_regs {
    unsigned long regs[31], sp, pc, pstate;
};

struct __attribute__((preserve_access_index)) thread_struct {
    struct __attribute__((preserve_access_index)) {
        unsigned long tp_value;
    } uw;
};
