/* What --stacks sends to userspace at the end of each pause, and at the origin of one. */
#pragma once

#include "gctrace/modes/recipe.h"
#include "gctrace/ops.h"

#define GCT_STACK_PAGE 4096
#define GCT_STACK_PAGES 8

struct gct_stack_event {
    __u64 pause_ns;
    __u64 collections; /* that the target has had */
    __u64 pc;
    __u64 regs[GCT_GENERAL_REGS];
    __u32 serial;
    __u16 start, end; /* within pages: of the stack pointer, and of what could be read */
    __u64 is_origin;
    char thread[16];
    __u8 pages[GCT_STACK_PAGES][GCT_STACK_PAGE];
    struct gct_script script;
    __u64 values[GCT_RECIPE_FETCHES]; /* the program's own */
};
