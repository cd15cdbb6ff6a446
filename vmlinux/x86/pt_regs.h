/* The kernel's record of a thread's registers on x86-64. libbpf relocates each access. */
#pragma once

struct __attribute__((preserve_access_index)) pt_regs {
    unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    unsigned long orig_ax, ip, cs, flags, sp, ss;
};

struct __attribute__((preserve_access_index)) thread_struct {
    unsigned long fsbase;
};
