/* What --alloc, --types, --stacks and --sample add to a process. */
#pragma once

#include "base/arena.h"

struct allocation {
    const char *file; /* NULL if there is no debug information */
    uint32_t line;
    const char *function;
    uint64_t count, requested_bytes, allocated_bytes, grown_bytes;
};

struct type_stats {
    const char *name;
    uint64_t promoted, promoted_bytes, freed_young, freed_aged, freed_old;
    /* For a collector of cycles, in place of the above. */
    bool has_garbage, has_live;
    uint64_t garbage, live;
};

struct source_frame {
    const char *function; /* demangled; "libfoo.so+0x1234" if it has no name */
    const char *file;     /* of the source, or NULL */
    uint32_t line;
    const char *language; /* NULL or native_language unless it is a script's */
};

typedef VEC(struct source_frame) frame_vec;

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
    VEC(struct allocation) allocations;
    VEC(struct type_stats) types;
    stack_vec stacks;
    VEC(struct sample) samples;
    double hot_coverage; /* of the allocations and types */
};
