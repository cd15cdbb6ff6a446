/* What userspace tells a BPF program that a profile's `routine` rules hand their hits to. */
#pragma once

#include <linux/types.h>

/* A constant array in this section gets the label of each routine that a profile can name. */
#define GCT_ROUTINE_LABELS ".rodata.labels"

/* The value of its map routine_targets, by the target's slot. */
struct gct_routine_target {
    __u32 serial;  /* of the target, once the mode has accepted its files */
    __u64 address; /* of the variable that the routines need, at link time; or 0 */
    __u64 found;   /* for the program's own use; 0 at first */
};
