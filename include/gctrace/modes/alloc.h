/* What the routines of --alloc send to userspace. The two records differ in size. */
#pragma once

#include "gctrace/modes/capture.h"

#define GCT_ALLOC_STACK 4096
#define GCT_SAMPLE_PAGES 4
#define GCT_ALLOC_RING (64 << 20)

/* One allocation, or one growth in place. */
struct gct_alloc_event {
    __u32 serial;
    __u16 gate, stack_size;
    __u64 requested, taken, grown;
    __u64 pc;
    __u64 regs[GCT_GENERAL_REGS];
    __u64 stack[GCT_ALLOC_STACK / sizeof(__u64)];
};

/* An allocation that stands for others. */
struct gct_alloc_sample {
    __u32 serial;
    __u32 gate;
    __u64 bytes; /* of all that it stands for */
    __u64 size;  /* of itself */
    __u64 type;  /* the runtime's word for that, or 0 */
    /* Where a type shows only once the object is there, the next sample of a series brings it. */
    __u64 series, earlier_type; /* either can be 0 */
    struct gct_capture capture;
    __u8 pages[GCT_SAMPLE_PAGES][GCT_STACK_PAGE];
};
