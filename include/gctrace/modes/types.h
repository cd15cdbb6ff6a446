/* The map `types`, in which the routines of --types keep their totals. */
#pragma once

#include <linux/types.h>

#define GCT_TYPE_NAME_SIZE 124

/* A type is known by its name, because what describes it can move, and dies with the target. */
struct gct_type_key {
    __u32 serial;
    char name[GCT_TYPE_NAME_SIZE]; /* padded with NULs; empty if the type has none */
};

struct gct_type_counts {
    __u64 promoted, promoted_bytes, freed_young, freed_aged, freed_old, garbage;
};
