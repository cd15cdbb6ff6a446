/* The size classes of Boehm's collector, read from the target. */
#pragma once

#include "modes/alloc_events.h"
#include "modes/routine_targets.h"

#define BOEHM_GRANULE 16
#define BOEHM_LARGEST_SMALL 2048
#define BOEHM_SEARCH_WORDS 16384

/* What a routine's second operand says of its first. */
#define BOEHM_OWN_SORT 1 /* it counts only if it is small, or large, as the routine is */
#define BOEHM_ROUNDED 2  /* it is what the object takes */

GCT_INLINE __u64 word_at(__u64 table, __u64 index)
{
    return user_word(table + index * sizeof(__u64));
}

struct size_map_search {
    __u64 from, found;
};

/* The map from bytes to granules has no symbol, but it starts with runs of sixteen 1s, 2s, 3s. */
static long try_size_map(__u32 index, struct size_map_search *search)
{
    __u64 at = search->from + index * sizeof(__u64);
    if (word_at(at, 0) != 1 || word_at(at, 15) != 1 || word_at(at, 17) != 2 ||
        word_at(at, 31) != 2 || word_at(at, 33) != 3)
        return 0;
    search->found = at;
    return 1;
}

/* Its address in the target, or 0 before the collector has started. */
GCT_INLINE __u64 boehm_size_map(const struct gct_thread *thread)
{
    /* Userspace gives GC_arrays, which has the map somewhere inside it. */
    struct gct_routine_target *target = accepted_target(thread);
    if (!target || !target->address)
        return 0;
    __u64 bias = thread->regs[GCT_REG_BIAS];
    if (!target->found) {
        struct size_map_search search = {.from = bias + target->address};
        bpf_loop(BOEHM_SEARCH_WORDS, try_size_map, &search, 0);
        if (!search.found)
            return 0;
        target->found = search.found - bias;
    }
    return bias + target->found;
}

/* With interior pointers an object gets one more byte, for a pointer just past its end. */
GCT_INLINE __u64 boehm_padding(__u64 map)
{
    return word_at(map, BOEHM_GRANULE) > 1;
}

GCT_INLINE bool boehm_is_large(const struct gct_thread *thread, __u64 requested)
{
    return requested > BOEHM_LARGEST_SMALL ||
           (requested == BOEHM_LARGEST_SMALL && boehm_padding(boehm_size_map(thread)));
}

/* What GC_size() will say, or 0 if the collector has yet to choose a class for this size. */
GCT_INLINE __u64 boehm_size(const struct gct_thread *thread, __u64 requested, bool uncollectable)
{
    __u64 map = boehm_size_map(thread);
    if (!map)
        return 0;
    __u64 padding = boehm_padding(map);
    if (requested > BOEHM_LARGEST_SMALL - padding)
        return round_up_to(requested + padding, BOEHM_GRANULE);
    return word_at(map, uncollectable && requested ? requested - padding : requested) *
           BOEHM_GRANULE;
}
