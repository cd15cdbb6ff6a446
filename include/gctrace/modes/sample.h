/* The key under which --sample counts the timer's hits. */
#pragma once

#include "gctrace/maps.h"

struct gct_sample_key {
    __u64 pc;
    __u32 serial;
    __u16 depth;
    __u16 is_unarmed;           /* the phases inside the innermost one were not being probed */
    __u32 path[GCT_PATH_SLOTS]; /* 0 from depth on */
};
