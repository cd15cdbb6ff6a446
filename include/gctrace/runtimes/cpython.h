/* The objects that CPython's collector tracks, from 3.8 on, in a build with the GIL. */
#pragma once

#include <linux/types.h>

#define CPYTHON_LINK_FLAGS 3ULL
#define CPYTHON_COLLECTING 2ULL /* in `previous` */
#define CPYTHON_TYPE_NAME 24    /* the offset of tp_name */

/* They are in rings, whose head has only the first two members. */
struct cpython_tracked {
    __u64 next, previous;
    __u64 references, type;
};
