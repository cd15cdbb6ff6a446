#include "base/memo.h"

struct memo_entry {
    uint64_t key;
    void *value;
};

static struct memo_entry *place_of(const struct memo *memo, uint64_t key)
{
    for (size_t i = key * 0x9e3779b97f4a7c15ULL >> 32;; i++) {
        struct memo_entry *entry = &memo->entries[i & (memo->size - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

void *memo_get(const struct memo *memo, uint64_t key)
{
    return memo->size ? place_of(memo, key)->value : NULL;
}

static void grow(struct arena *arena, struct memo *memo)
{
    struct memo old = *memo;
    memo->size = old.size ? 2 * old.size : 64;
    memo->entries = arena_array(arena, struct memo_entry, memo->size);
    for (size_t i = 0; i < old.size; i++)
        if (old.entries[i].value)
            *place_of(memo, old.entries[i].key) = old.entries[i];
    arena_drop(arena, old.entries);
}

void *memo_put(struct arena *arena, struct memo *memo, uint64_t key, void *value)
{
    if (2 * memo->used >= memo->size)
        grow(arena, memo);
    struct memo_entry *entry = place_of(memo, key);
    memo->used += !entry->value;
    *entry = (struct memo_entry){key, value};
    return value;
}
