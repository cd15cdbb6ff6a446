/* A hash table from numbers to pointers, for answers that are asked for again and again. */
#pragma once

#include "base/arena.h"

/* Zeroed, it is empty. It stays in one arena. */
struct memo {
    struct memo_entry *entries;
    size_t used, size;
};

/* NULL if the key is absent. */
void *memo_get(const struct memo *memo, uint64_t key);
/* Sets the key's value, which must not be NULL, and returns it. */
void *memo_put(struct arena *arena, struct memo *memo, uint64_t key, void *value);
