/* The allocators that --alloc knows. bpf/runtimes/allocators.h has their size classes. */
#pragma once

#include "runtimes/routines.h"

extern const struct routines allocator_routines;

/* How to tell a runtime's own code from the user's. Both lists end with NULL. */
struct own_code {
    const char *const *functions; /* how their names start */
    const char *const *folders;   /* parts of the paths of its sources */
};

/* Whether the function is a runtime's or the system's. The file may be NULL. */
bool allocators_own(const char *function, const char *file);
