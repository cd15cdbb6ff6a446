/* What the routine of --alloc and userspace tell each other. */
#pragma once

#include "gctrace/ops.h"

#define GCT_ALLOC_STACK 4096
#define GCT_ALLOC_RING (64 << 20)

/* The routines that a profile can name; docs/modes.md gives their operands. */
enum gct_alloc_routine {
    GCT_ALLOCATE,
    GCT_ALLOCATE_D_BIN,
    GCT_ALLOCATE_BOEHM,
    GCT_ALLOCATE_BOEHM_UNCOLLECTABLE,
    GCT_BOEHM_REFILLED,
    GCT_GROW,
    GCT_ALLOC_ROUTINES,
};

/* One allocation, or one growth in place. */
struct gct_alloc_event {
    __u32 serial;
    __u32 stack_size;
    __u64 requested, taken, grown;
    __u64 pc;
    __u64 regs[GCT_GENERAL_REGS];
    __u64 stack[GCT_ALLOC_STACK / sizeof(__u64)];
};

/* Where one target's libgc keeps its size classes. Both are link-time addresses. */
struct gct_boehm_sizes {
    __u64 arrays;   /* GC_arrays, from userspace */
    __u64 size_map; /* inside it; 0 until the routine has found it */
};
