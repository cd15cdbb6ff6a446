/*
 * --types: what becomes of MoarVM's objects.
 *
 * After a run, the old half of a nursery still holds every object that was in it, and the survivors
 * point to their copies. One hit walks it all. The walk is part of the pause, so it reads memory in
 * chunks.
 */
#pragma once

#include "gctrace/runtimes/moarvm.h"
#include "modes/type_tallies.h"

_Static_assert(sizeof(struct moar_object) <= CHUNK_SPARE, "a chunk must hold a whole header");

GCT_INLINE void count_object(const struct walker *walker, const struct moar_object *object)
{
    struct moar_object copy;
    if (!(object->flags2 & MOAR_FORWARDER_VALID)) {
        struct tally *tally = tally_of(walker, object->stable + MOAR_DEBUG_NAME_OFFSET);
        if (object->flags2 & MOAR_NURSERY_SEEN)
            tally->freed_aged++;
        else
            tally->freed_young++;
    } else if (!read_user(&copy, sizeof(copy), object->forwarder)) {
        count_loss(walker->thread, GCT_UNREADABLE);
    } else if (copy.flags2 & MOAR_SECOND_GEN) {
        struct tally *tally = tally_of(walker, object->stable + MOAR_DEBUG_NAME_OFFSET);
        tally->promoted++;
        tally->promoted_bytes += object->size;
    }
}

/* Stays in the page of the object's header, since later pages need not be resident. */
GCT_INLINE bool read_chunk(struct walk *walk)
{
    __u64 header_end = walk->at + sizeof(struct moar_object);
    __u64 size = sizeof(struct moar_object) + gct_index(-header_end, CHUNK_SIZE);
    walk->chunk_start = walk->at;
    walk->chunk_end = walk->at + size;
    return read_user(walk->chunk, size, walk->at);
}

static long visit_object(__u32 index, const struct walker *walker)
{
    struct walk *walk = walker->walk;
    if (walk->at >= walk->limit)
        return 1;
    if (walk->at + sizeof(struct moar_object) > walk->chunk_end) {
        if (bpf_ktime_get_ns() > walk->deadline)
            return give_up(walker, GCT_EVENTS_DROPPED);
        if (!read_chunk(walk))
            return give_up(walker, GCT_UNREADABLE);
    }
    const struct moar_object *object =
        (const void *)&walk->chunk[gct_index(walk->at - walk->chunk_start, CHUNK_SIZE)];
    if (object->size < sizeof(*object))
        return give_up(walker, GCT_UNREADABLE);
    walk->at += object->size;
    if (!(object->flags1 & (MOAR_TYPE_OBJECT | MOAR_STABLE | MOAR_FRAME)) && object->stable)
        count_object(walker, object);
    return 0;
}

/* The operands are the nursery's thread context, and the end of what was allocated. */
GCT_INLINE void walk_nursery(struct gct_thread *thread, bool budgeted)
{
    struct walk *walk = begin_walk(thread, budgeted);
    if (!walk)
        return;
    if (!read_user(&walk->at, sizeof(walk->at), thread->arguments[0] + MOAR_FROMSPACE_OFFSET)) {
        count_loss(thread, GCT_UNREADABLE);
        return;
    }
    walk->limit = thread->arguments[1];
    walk->chunk_end = 0;
    struct walker walker = {thread, walk};
    if (bpf_loop(MOST_OBJECTS, visit_object, &walker, 0) == MOST_OBJECTS)
        count_loss(thread, GCT_EVENTS_DROPPED);
    bpf_loop(TALLIES, visit_tally, &walker, 0);
}

/* The operand is a dead object of the old generation. */
GCT_INLINE void count_old(struct gct_thread *thread)
{
    struct tally tally = {.freed_old = 1};
    __u64 field = thread->arguments[0] + __builtin_offsetof(struct moar_object, stable);
    if (!read_user(&tally.name, sizeof(tally.name), field)) {
        count_loss(thread, GCT_UNREADABLE);
        return;
    }
    tally.name += tally.name ? MOAR_DEBUG_NAME_OFFSET : 0;
    hand_over(thread, &tally);
}
