/* The key under which --sample counts the timer's hits. */
#pragma once

#include "gctrace/maps.h"

struct gct_sample_key {
    __u64 pc;
    __u32 serial;
    __u32 depth;
    __u32 path[GCT_PATH_SLOTS]; /* 0 from depth on */
};
