/* A place in a program's source. */
#pragma once

#include "base/arena.h"

struct source_frame {
    const char *function; /* demangled; "libfoo.so+0x1234" if it has no name */
    const char *file;     /* of the source, or NULL */
    uint32_t line;
    const char *language; /* NULL or native_language unless it is a script's */
};

typedef VEC(struct source_frame) frame_vec;
