/* The size classes of D's collector, and its count of each thread's bytes. */
#pragma once

#include "gctrace/runtimes/allocators.h"
#include "modes/capture.h"

#define D_STORAGE_WORDS 64

struct d_thread {
    __u64 expected; /* its count, once the last allocation that was seen is done; or 0 */
    __u64 word;     /* where its table of thread-local blocks may have druntime's */
};

/*
 * Adds an allocation to the total, with those that the thread has made unseen. The right block is
 * the one in which the count grows as expected.
 */
GCT_INLINE void d_follow_count(struct d_thread *own, struct gct_target *target, __u64 *found,
                               __u64 taken, __u64 now)
{
    __u64 offset = target->layout.allocator[GCT_D_ALLOCATED], table = thread_local_blocks();
    if (!offset--)
        return;
    __u64 word = *found ?: own->word, count = user_word(user_word(table + word) + offset);
    if (word == own->word && own->expected && count == own->expected)
        *found = word;
    if (*found && word == own->word && own->expected && count > own->expected)
        __sync_fetch_and_add(&target->allocated.bytes, count - own->expected);
    if (!*found) {
        word = word % (D_STORAGE_WORDS * sizeof(word)) + sizeof(word);
        count = user_word(user_word(table + word) + offset);
    }
    *own = (struct d_thread){count + taken, word};
    __sync_fetch_and_add(&target->allocated.bytes, taken);
    target->allocated.at = *found ? now : 0;
}

GCT_INLINE __u64 d_bin_size(__u64 requested)
{
    static const __u16 bins[] = {16,  32,  48,  64,  96,   128,  176,
                                 256, 368, 512, 816, 1024, 1360, 2048};
    for (__u32 i = 0; i < sizeof(bins) / sizeof(*bins); i++)
        if (requested <= bins[i])
            return bins[i];
    return requested;
}
