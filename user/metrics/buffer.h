/* Encoded output that grows at its end. */
#pragma once

#include "base/arena.h"

/* Zeroed, it is empty. */
struct buffer {
    struct arena arena;
    char *at;
    size_t len, cap;
};

/* Makes room for so many more bytes, which moves the others, and returns where they go. */
__attribute__((returns_nonnull)) char *buffer_reserve(struct buffer *buffer, size_t more);
void buffer_add(struct buffer *buffer, const void *more, size_t size);
void buffer_release(struct buffer *buffer);
