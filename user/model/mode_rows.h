/* What --alloc, --types, --stacks and --sample add to a process. */
#pragma once

#include "base/frame.h"

struct allocation {
    const char *file; /* NULL if there is no debug information */
    uint32_t line;
    const char *function;
    uint64_t count, requested_bytes, allocated_bytes, grown_bytes;
    bool is_estimated;
    uint64_t samples; /* that an estimate rests on */
    /* Where a runtime is sampled. The line above is the first frame that has a file. */
    const char *type;
    frame_vec frames;
};

typedef VEC(struct allocation) allocation_vec;

/* The row of the bytes that a runtime has counted, and that no sample stands for. */
#define NOT_SAMPLED "(not sampled)"

struct type_stats {
    const char *name;
    uint64_t promoted, promoted_bytes, freed_young, freed_aged, freed_old;
    /* For a collector of cycles, in place of the above. */
    bool has_garbage, has_live;
    uint64_t garbage, live;
    /* Estimates from samples. The growth is since the first look at the heap. */
    uint64_t allocated_bytes, live_bytes, grown_bytes;
    /* Where the live objects were allocated, if the runtime knows. */
    const char *function, *file;
    uint32_t line;
};

typedef VEC(struct type_stats) type_vec;

/* For --stacks, `weight` is the stack's pause time, and `reason` names the thread that asked. */
struct stack_stats {
    frame_vec frames; /* innermost first; an interpreter's native ones come before its script's */
    uint64_t count, weight;
    const char *reason; /* or NULL */
};

typedef VEC(struct stack_stats) stack_vec;

/* The timer's hits in one function during one phase. */
struct sample {
    const char *path;
    const char *function;
    uint64_t count;
    uint64_t estimated_ns;
};

/* Each list has the largest first. */
struct mode_rows {
    allocation_vec allocations;
    type_vec types;
    stack_vec stacks;
    VEC(struct sample) samples;
    double hot_coverage; /* of the allocations and types */
};
