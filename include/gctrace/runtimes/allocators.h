/* The routines of --alloc that a profile can name; docs/profiles.md gives their operands. */
#pragma once

enum gct_alloc_routine {
    /* These see each allocation. */
    GCT_ALLOCATE,
    GCT_ALLOCATE_LARGE,
    GCT_ALLOCATE_D_BIN,
    GCT_ALLOCATE_BOEHM,
    GCT_ALLOCATE_BOEHM_UNCOLLECTABLE,
    GCT_ALLOCATE_BOEHM_LARGE,
    GCT_BOEHM_REFILLED,
    GCT_GROW,
    /* These see those that take an allocator's slow path. */
    GCT_SAMPLE_LARGE,
    GCT_SAMPLE_HOTSPOT_REFILL,
    GCT_SAMPLE_HOTSPOT_OUTSIDE,
    GCT_SAMPLE_GO_USED_SPAN,
    GCT_SAMPLE_GO_NEW_SPAN,
    GCT_SAMPLE_V8_YOUNG,
    GCT_SAMPLE_V8_OLD,
    GCT_V8_START_MOVED,
    GCT_ALLOC_ROUTINES,
};

/* HotSpot's words of struct gct_layout: offsets in a thread. */
enum {
    GCT_HOTSPOT_ALLOCATED,
    GCT_HOTSPOT_BUFFER_START,
    GCT_HOTSPOT_BUFFER_TOP,
    GCT_HOTSPOT_BUFFER_WORDS,
};

/* D's: 1 more than the offset of a thread's count of bytes in its thread-local storage; or 0. */
enum {
    GCT_D_ALLOCATED
};
