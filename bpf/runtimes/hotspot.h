/*
 * Weighs the allocations that do not fit in a HotSpot thread's buffer (its TLAB).
 *
 * The first object to cross a buffer's end is a fair sample of bytes, and stands for all that the
 * thread has allocated since the last. If much room is left, HotSpot keeps the buffer and puts that
 * object outside. Further misses of that buffer are no samples, or large objects would count twice.
 */
#pragma once

#include "gctrace/runtimes/allocators.h"
#include "modes/alloc_samples.h"

struct hotspot_thread {
    __u64 mark;       /* its count of bytes in the middle of the last sample */
    __u64 handed_out; /* since then; the count also grows while the probes are out */
    bool has_missed;
};

/* The operands are the class, the object's size and the thread. */
GCT_INLINE void hotspot_choose(struct choice *choice, struct hotspot_thread *own,
                               const struct gct_thread *thread, const __u64 *offsets,
                               bool is_refill)
{
    __u64 size = thread->arguments[1], self = thread->arguments[2];
    if (!offsets[GCT_HOTSPOT_ALLOCATED])
        return;
    __u64 buffer = user_word(self + offsets[GCT_HOTSPOT_BUFFER_WORDS]) * sizeof(__u64);
    choice->type = thread->arguments[0];
    choice->size = size;
    /* No buffer has room for it, so every such object is seen. */
    if (size >= buffer) {
        choice->bytes = size;
        own->mark += size;
    } else if (gct_has(thread->admitted, GCT_SMALL_GATE) && !own->has_missed) {
        __u64 mark = user_word(self + offsets[GCT_HOTSPOT_ALLOCATED]) + size / 2;
        if (!is_refill)
            mark += user_word(self + offsets[GCT_HOTSPOT_BUFFER_TOP]) -
                    user_word(self + offsets[GCT_HOTSPOT_BUFFER_START]) - size;
        __u64 grown = mark > own->mark ? mark - own->mark : 0, most = own->handed_out + size;
        choice->bytes = grown < most ? grown : most;
        choice->gate = GCT_SMALL_GATE;
        *own = (struct hotspot_thread){.mark = mark, .has_missed = true};
    }
    if (!gct_has(thread->admitted, GCT_SMALL_GATE))
        return;
    own->handed_out += is_refill ? buffer + size : size < buffer ? size : 0;
    own->has_missed &= !is_refill;
}
