#include "metrics/buffer.h"

#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (!buffer->at || more > buffer->cap - buffer->len) {
        buffer->cap = 2 * (buffer->len + more);
        char *larger = arena_alloc(&buffer->arena, buffer->cap, 1);
        if (buffer->at)
            memcpy(larger, buffer->at, buffer->len);
        arena_drop(&buffer->arena, buffer->at);
        buffer->at = larger;
    }
    return buffer->at + buffer->len;
}

void buffer_add(struct buffer *buffer, const void *more, size_t size)
{
    memcpy(buffer_reserve(buffer, size), more, size);
    buffer->len += size;
}

void buffer_release(struct buffer *buffer)
{
    arena_release(&buffer->arena);
    *buffer = (struct buffer){0};
}
