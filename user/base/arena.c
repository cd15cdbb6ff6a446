#include "base/arena.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every allocation is its own heap block, so that sanitizers see its bounds. */
struct arena_block {
    struct arena_block *older, *newer;
    max_align_t payload[];
};

void out_of_memory(void)
{
    fputs("gctrace: out of memory\n  raise its limit (ulimit -v or -d); a trace also takes less "
          "with a lower --max-targets\n",
          stderr);
    errno = ENOMEM;
    abort();
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(struct arena_block), &bytes))
        abort();
    struct arena_block *block = calloc(1, bytes);
    if (!block)
        out_of_memory();
    block->older = arena->newest;
    if (block->older)
        block->older->newer = block;
    arena->newest = block;
    return block->payload;
}

void arena_drop(struct arena *arena, void *memory)
{
    if (!memory)
        return;
    struct arena_block *block = (struct arena_block *)memory - 1;
    if (block->older)
        block->older->newer = block->newer;
    if (block->newer)
        block->newer->older = block->older;
    else
        arena->newest = block->older;
    free(block);
}

void arena_release(struct arena *arena)
{
    /* The arena may live inside one of its own blocks. */
    struct arena_block *block = arena->newest;
    arena->newest = NULL;
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, args);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void *vec_reserve(struct arena *arena, void *elements, size_t len, size_t *cap, size_t size)
{
    if (elements && len < *cap)
        return elements;
    *cap = len < 2 ? 4 : len * 2;
    void *grown = arena_alloc(arena, *cap, size);
    if (elements)
        memcpy(grown, elements, len * size);
    arena_drop(arena, elements);
    return grown;
}

void vec_qsort(void *elements, size_t len, size_t size, int (*compare)(const void *, const void *))
{
    if (len > 1)
        qsort(elements, len, size, compare);
}

bool u64_vec_has(const u64_vec *vec, uint64_t value)
{
    vec_each(item, vec)
        if (*item == value)
            return true;
    return false;
}

bool u64_vec_add(struct arena *arena, u64_vec *vec, uint64_t value)
{
    if (u64_vec_has(vec, value))
        return false;
    vec_push(arena, vec, value);
    return true;
}
