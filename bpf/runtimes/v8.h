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
#define V8_SURVIVORS_BUFFER 32768

struct v8_area {
    __u64 start, top, limit;
};

/* A thread's allocations in one generation. */
struct v8_series {
    __u64 allocator, last_size;
    __u64 used; /* of the area, before its start was moved up */
    /* The last sample is the first object in the next area, while these two stay the same. */
    __u64 collections, epoch;
    bool awaits_type;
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

/* Node 20's collector takes its buffers as the program would, and on any thread. */
GCT_INLINE bool v8_is_for_survivors(const struct gct_target *target, __u64 size)
{
    if (size != V8_SURVIVORS_BUFFER)
        return false;
    __u64 may_be_paused = target->arming.windowed & GCT_ESSENTIAL_GATES;
    for (__u32 i = 0; i < GCT_OPEN_PAUSES; i++)
        may_be_paused |= target->open_pauses[i].start;
    return may_be_paused;
}

GCT_INLINE void v8_leave_area(struct v8_series *series, const struct gct_target *target,
                              __u64 place)
{
    struct v8_area area;
    if (!v8_read_area(&area, place))
        return;
    if (series->awaits_type && series->collections == target->collections &&
        series->epoch == target->gates[GCT_SMALL_GATE].armed_epoch)
        series->earlier_type = user_word(area.start);
    series->awaits_type = false;
    series->used += area.top - area.start;
}

/* Node 20 moves the start of each area to its top when it begins to compile a function. */
GCT_INLINE void v8_note_moved_start(struct v8_series *series, const struct gct_thread *thread,
                                    const struct gct_target *target, __u64 found)
{
    if (series->allocator == thread->arguments[0])
        v8_leave_area(series, target, series->allocator + (__u32)found);
}

/* The operands are the allocator and the object's size. */
GCT_INLINE void v8_choose(struct choice *choice, struct v8_series *series,
                          const struct gct_thread *thread, const struct gct_target *target,
                          __u64 *found)
{
    __u64 allocator = thread->arguments[0], size = thread->arguments[1],
          offset = v8_area_offset(thread, found);
    if (!offset || v8_is_for_survivors(target, size))
        return;
    series->awaits_type &= series->allocator == allocator;
    v8_leave_area(series, target, allocator + offset);
    __u64 bytes = series->used + size / 2, less = series->last_size / 2;
    *series = (struct v8_series){allocator,
                                 size,
                                 0,
                                 target->collections,
                                 target->gates[GCT_SMALL_GATE].armed_epoch,
                                 false,
                                 series->earlier_type};
    choice->bytes = bytes > less ? bytes - less : 0;
    choice->size = size;
    choice->earlier_type = series->earlier_type;
}

GCT_INLINE void v8_note_sent(struct v8_series *series)
{
    series->awaits_type = true;
    series->earlier_type = 0;
}
