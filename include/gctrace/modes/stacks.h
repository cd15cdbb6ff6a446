/* What --stacks sends to userspace at the end of each pause, and at the origin of one. */
#pragma once

#include "gctrace/modes/capture.h"
#include "gctrace/modes/recipe.h"

#define GCT_STACK_PAGES 8

struct gct_stack_event {
    __u64 pause_ns;
    __u64 collections; /* that the target has had */
    __u32 serial, is_origin;
    char thread[16];
    struct gct_capture capture;
    __u8 pages[GCT_STACK_PAGES][GCT_STACK_PAGE];
    struct gct_script script;
    __u64 values[GCT_RECIPE_FETCHES]; /* the program's own */
};
