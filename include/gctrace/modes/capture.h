/* A thread's registers and stack, as a mode's program copies them for unwinding. */
#pragma once

#include "gctrace/ops.h"

#define GCT_STACK_PAGE 4096
#define GCT_MAX_PINS 64

/* See struct gct_pinning. */
struct gct_pin {
    __u64 frame_pointer, value;
};

/* It goes with a number of whole pages, the first of which has the stack pointer. */
struct gct_capture {
    __u64 time, pc;
    __u64 regs[GCT_GENERAL_REGS];
    __u32 start, end; /* within the pages: of the stack pointer, and of what could be read */
    __u64 pin_count;
    struct gct_pin pins[GCT_MAX_PINS]; /* the innermost first */
};
