/*
 * Weighs the allocations that do not fit in a V8 space's linear area. Each stands for what that
 * area was used for. A large object leaves more of it unused, and half of its size makes up for
 * that.
 */
#pragma once

#include "modes/alloc_samples.h"

#define V8_PAGE (1 << 18)
#define V8_SEARCHED_WORDS 48
#define V8_ENOUGH_VOTES 16

struct v8_area {
    __u64 start, top, limit;
};

/* A thread's allocations in one generation. */
struct v8_series {
    __u64 last_size;
    /* The last sample is the first object in the next area, while all of these stay the same. */
    __u64 allocator, collections, epoch;
    __u64 earlier_type;
};

struct v8_search {
    __u64 allocator, size, found;
};

GCT_INLINE bool v8_read_area(struct v8_area *area, __u64 place)
{
    __u64 address = user_word(place);
    return address > LOWEST_OBJECT &&
           !bpf_probe_read_user(area, sizeof(*area), (const void *)address) &&
           area->start < area->top && area->top <= area->limit &&
           area->start / V8_PAGE == (area->limit - 1) / V8_PAGE;
}

/*
 * V8 does not publish where an allocator points to its area: the one that is too full. A C++ vector
 * looks the same, but does not begin with a map's address, which has 1 added.
 */
static long v8_try_area(__u32 index, struct v8_search *search)
{
    struct v8_area area;
    __u64 offset = (index + 1ULL) * sizeof(__u64);
    if (!v8_read_area(&area, search->allocator + offset) || area.limit - area.top >= search->size ||
        user_word(area.start) % sizeof(__u64) != 1)
        return 0;
    search->found = offset;
    return 1;
}

/*
 * While the right area is empty, the next allocator's can pass for it. So the offset, in the lower
 * half of *found, is searched for until it leads by enough votes, in the upper half.
 */
GCT_INLINE __u64 v8_area_offset(const struct gct_thread *thread, __u64 *found)
{
    struct v8_search search = {thread->arguments[0], thread->arguments[1], 0};
    __u64 offset = (__u32)*found, votes = *found >> 32;
    if (votes < V8_ENOUGH_VOTES)
        bpf_loop(V8_SEARCHED_WORDS, v8_try_area, &search, 0);
    if (!search.found)
        return offset;
    offset = votes ? offset : search.found;
    *found = (offset == search.found ? votes + 1 : votes - 1) << 32 | offset;
    return offset;
}

/* The operands are the allocator and the object's size. */
GCT_INLINE void v8_choose(struct choice *choice, struct v8_series *series,
                          const struct gct_thread *thread, const struct gct_target *target,
                          __u64 *found)
{
    __u64 allocator = thread->arguments[0], size = thread->arguments[1],
          offset = v8_area_offset(thread, found);
    struct v8_area area;
    if (!offset)
        return;
    bool is_used = v8_read_area(&area, allocator + offset);
    __u64 epoch = target->gates[GCT_SMALL_GATE].armed_epoch;
    if (is_used && series->allocator == allocator && series->collections == target->collections &&
        series->epoch == epoch)
        series->earlier_type = user_word(area.start);
    __u64 bytes = (is_used ? area.top - area.start : 0) + size / 2, less = series->last_size / 2;
    *series = (struct v8_series){size, 0, target->collections, epoch, series->earlier_type};
    choice->bytes = bytes > less ? bytes - less : 0;
    choice->size = size;
    choice->earlier_type = series->earlier_type;
}

GCT_INLINE void v8_note_sent(struct v8_series *series, const struct gct_thread *thread)
{
    series->allocator = thread->arguments[0];
    series->earlier_type = 0;
}
