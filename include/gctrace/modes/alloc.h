/* What the routine of --alloc and userspace tell each other. */
#pragma once

#include "gctrace/ops.h"

#define GCT_ALLOC_STACK 4096
#define GCT_ALLOC_RING (64 << 20)

/* One allocation, or one growth in place. */
struct gct_alloc_event {
    __u32 serial;
    __u32 stack_size;
    __u64 requested, taken, grown;
    __u64 pc;
    __u64 regs[GCT_GENERAL_REGS];
    __u64 stack[GCT_ALLOC_STACK / sizeof(__u64)];
};
