/*
 * Shows userspace the pauses that have begun and not ended. A thread's own state would not do: it
 * cannot be mapped, and it is gone when the process is killed.
 */
#pragma once

#include "routines.h"

/* The index of the owner's place, or GCT_OPEN_PAUSES. With `claims` it takes a free one. */
GCT_FUNCTION __u32 place_of_pause(struct gct_thread *thread, __u64 owner, __u32 claims)
{
    struct gct_target *target = thread ? target_of(thread) : NULL;
    if (!target)
        return GCT_OPEN_PAUSES;
    for (__u32 place = 0; place < GCT_OPEN_PAUSES; place++)
        if (target->pause_owners[place] == owner)
            return place;
    for (__u32 place = 0; claims && place < GCT_OPEN_PAUSES; place++)
        if (__sync_val_compare_and_swap(&target->pause_owners[place], 0, owner) == 0)
            return place;
    return GCT_OPEN_PAUSES;
}

/*
 * NULL if all places are taken. This pause is then not shown, but the process still appears paused,
 * because the pauses in those places are shown.
 */
GCT_INLINE struct gct_open_pause *claim_pause(struct gct_thread *thread, __u64 owner)
{
    __u32 place = place_of_pause(thread, owner, true);
    struct gct_target *target = place < GCT_OPEN_PAUSES ? target_of(thread) : NULL;
    return target ? &target->open_pauses[gct_index(place, GCT_OPEN_PAUSES)] : NULL;
}

GCT_INLINE void withdraw_pause(struct gct_thread *thread, __u64 owner)
{
    __u32 place = place_of_pause(thread, owner, false);
    struct gct_target *target = place < GCT_OPEN_PAUSES ? target_of(thread) : NULL;
    if (!target)
        return;
    __u64 index = gct_index(place, GCT_OPEN_PAUSES);
    target->open_pauses[index].start = 0;
    __sync_lock_test_and_set(&target->pause_owners[index], 0);
}

/* Until it is confirmed, a span may turn out to be no pause of the collector's. */
GCT_INLINE bool is_surely_paused(struct gct_thread *thread)
{
    __u32 flags = 0;
    for (__u32 depth = 0; depth < GCT_MAX_DEPTH && depth < thread->pause_depth; depth++)
        flags |= gct_span_at(thread, depth)->flags;
    return thread->pause_start && !(flags & GCT_TENTATIVE);
}

GCT_INLINE void describe_pause(struct gct_thread *thread, struct gct_open_pause *pause)
{
    __u32 kind = 0, essential_depth = 0;
    for (__u32 depth = 0; depth < GCT_MAX_DEPTH && depth < thread->depth; depth++) {
        const struct gct_span *span = gct_span_at(thread, depth);
        pause->path[gct_index(depth, GCT_PATH_SLOTS)] = span->name;
        kind = span->kind ?: kind;
        essential_depth = gct_is_essential(span->gate) ? depth + 1 : essential_depth;
    }
    pause->thread = thread->batch.thread;
    pause->kind = kind;
    pause->depth = (__u8)thread->depth;
    pause->essential_depth = (__u8)essential_depth;
    pause->gate = gct_innermost(thread)->gate;
    pause->epoch = thread->epoch;
}

/* Call after a hit, if the thread is in a pause or was in one. */
GCT_FUNCTION int show_pause(struct gct_thread *thread)
{
    if (!thread)
        return 0;
    if (!is_surely_paused(thread)) {
        if (thread->shown_pause)
            withdraw_pause(thread, thread->batch.thread);
        thread->shown_pause = 0;
        return 0;
    }
    struct gct_open_pause *pause = claim_pause(thread, thread->batch.thread);
    if (!pause)
        return 0;
    describe_pause(thread, pause);
    if (thread->shown_pause != thread->pause_start)
        __sync_lock_test_and_set(&pause->start, thread->pause_start + thread->meter.lag);
    thread->shown_pause = thread->pause_start;
    return 0;
}

/* The owner of a keyed pause's place. The top bit keeps it apart from every thread's id. */
GCT_INLINE __u64 keyed_owner(const struct gct_span_key *key)
{
    return gct_hash(key->key, key->rule) | 1ULL << 63;
}

GCT_INLINE void show_keyed_pause(struct gct_thread *thread, const struct gct_span_key *key,
                                 const struct gct_keyed_span *span)
{
    struct gct_open_pause *pause = claim_pause(thread, keyed_owner(key));
    if (!pause)
        return;
    pause->thread = span->thread;
    pause->kind = span->kind;
    pause->path[0] = span->name;
    pause->depth = pause->essential_depth = 1;
    pause->gate = span->gate;
    pause->epoch = span->epoch;
    __sync_lock_test_and_set(&pause->start, span->start);
}
