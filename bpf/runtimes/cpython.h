/*
 * --types: CPython's cyclic garbage.
 *
 * Just before it is deleted, all of it is in a ring whose head is a local variable. No build says
 * where, but only that head has a first member which points back and is marked as being collected.
 */
#pragma once

#include "gctrace/runtimes/cpython.h"
#include "modes/type_tallies.h"

#define FRAME_WORDS 128
#define OBJECTS_BETWEEN_CLOCKS 256

static long find_head(__u32 index, const struct walker *walker)
{
    struct walk *walk = walker->walk;
    const __u64 *words = (const void *)&walk->chunk[gct_index(index, FRAME_WORDS) * sizeof(__u64)];
    __u64 head = walk->chunk_start + index * sizeof(*words), first = words[0] & ~CPYTHON_LINK_FLAGS;
    struct cpython_tracked object;
    /* A read that fails is slow, so only what looks like two pointers to objects is tried. */
    if (first < CHUNK_SIZE * 32ULL || words[1] < CHUNK_SIZE * 32ULL || (first | words[1]) >> 48 ||
        (first | words[1]) & 12 || !read_user(&object, sizeof(object), first) ||
        (object.previous & ~CPYTHON_LINK_FLAGS) != head || !(object.previous & CPYTHON_COLLECTING))
        return 0;
    walk->at = first;
    walk->limit = head;
    return 1;
}

static long visit_garbage(__u32 index, const struct walker *walker)
{
    struct walk *walk = walker->walk;
    struct cpython_tracked object;
    if (walk->at == walk->limit)
        return 1;
    if (index % OBJECTS_BETWEEN_CLOCKS == 0 && bpf_ktime_get_ns() > walk->deadline)
        return give_up(walker, GCT_EVENTS_DROPPED);
    if (!read_user(&object, sizeof(object), walk->at))
        return give_up(walker, GCT_UNREADABLE);
    tally_of(walker, object.type + CPYTHON_TYPE_NAME)->garbage++;
    walk->at = object.next & ~CPYTHON_LINK_FLAGS;
    return 0;
}

GCT_INLINE void walk_garbage(struct gct_thread *thread, bool budgeted)
{
    struct walk *walk = begin_walk(thread, budgeted);
    __u64 collection = gct_span_at(thread, 0)->start;
    if (!walk || walk->collection == collection)
        return;
    walk->at = walk->limit = 0;
    walk->chunk_start = thread->stack_pointer;
    struct walker walker = {thread, walk};
    if (read_user(walk->chunk, (FRAME_WORDS + 1) * sizeof(__u64), walk->chunk_start))
        bpf_loop(FRAME_WORDS, find_head, &walker, 0);
    if (!walk->limit)
        return;
    walk->collection = collection;
    if (bpf_loop(MOST_OBJECTS, visit_garbage, &walker, 0) == MOST_OBJECTS)
        count_loss(thread, GCT_EVENTS_DROPPED);
    bpf_loop(TALLIES, visit_tally, &walker, 0);
}
