/* The routines of --alloc that a profile can name; docs/profiles.md gives their operands. */
#pragma once

enum gct_alloc_routine {
    GCT_ALLOCATE,
    GCT_ALLOCATE_D_BIN,
    GCT_ALLOCATE_BOEHM,
    GCT_ALLOCATE_BOEHM_UNCOLLECTABLE,
    GCT_BOEHM_REFILLED,
    GCT_GROW,
    GCT_ALLOC_ROUTINES,
};
