/*
 * The cells of all targets: a hash table with open addressing, in an array that userspace maps.
 * Unlike a kernel hash map it costs a hit no call, and a scrape no system call. Cells are only
 * claimed here. Userspace frees those of a target that has ended.
 */
#pragma once

#include "engine/host.h"

/* In a table that is three quarters full, one new cell in 10^8 finds all these places taken. */
#define GCT_CELL_PLACES 64

/* The hash of a path starts from the serial of its target. */
GCT_INLINE __u64 gct_cell_tag(__u64 path_hash, struct gct_cell_key key)
{
    __u64 rest = (__u64)key.kind << 32 | (__u64)key.type << 24 | (__u64)key.role << 16 |
                 (__u64)key.gate << 12 | (__u64)key.is_long << 10 | (__u64)key.unarmed << 9 |
                 (__u64)key.distorted << 8 | key.octave;
    return gct_hash(path_hash, rest) | 1;
}

/* The index of the nth place where the tag can be. */
GCT_INLINE __u32 gct_cell_place(__u64 tag, __u32 nth)
{
    __u32 fraction = (__u32)(tag >> 32) + nth * (__u32)tag;
    return (__u32)((__u64)fraction * gct_host_cell_count() >> 32);
}

/* The tag's cell if it is in its first place, as most are. */
GCT_INLINE struct gct_cell *gct_cell_at_hand(__u64 tag)
{
    struct gct_cell *cell = gct_host_cell(gct_cell_place(tag, 0));
    return cell && cell->tag == tag ? cell : 0;
}

/* The index of the tag's cell, named from thread->new_cell if new. Invalid if there is no room. */
GCT_FUNCTION __u32 gct_cell_search(struct gct_thread *thread, __u64 tag)
{
    if (!thread)
        return ~0U;
    /* A free place does not end the search: it may have been taken when the cell was claimed. */
    for (__u32 nth = 0; nth < GCT_CELL_PLACES; nth++) {
        const struct gct_cell *cell = gct_host_cell(gct_cell_place(tag, nth));
        if (cell && cell->tag == tag)
            return gct_cell_place(tag, nth);
    }
    for (__u32 nth = 0; nth < GCT_CELL_PLACES; nth++) {
        struct gct_cell *cell = gct_host_cell(gct_cell_place(tag, nth));
        if (!cell)
            break;
        __u64 owner = __sync_val_compare_and_swap(&cell->tag, 0, tag);
        if (!owner) {
            cell->name = thread->new_cell;
            __sync_val_compare_and_swap(&cell->name.serial, 0, thread->serial);
            gct_host_list_cell(thread, cell, gct_cell_place(tag, nth));
        }
        if (!owner || owner == tag)
            return gct_cell_place(tag, nth);
    }
    gct_host_lose(thread, GCT_MAP_FULL);
    return ~0U;
}

/* Finds the cell or claims one, with the path in thread->new_cell. NULL if the table is full. */
GCT_INLINE struct gct_cell *gct_cell(struct gct_thread *thread, __u64 path_hash,
                                     struct gct_cell_key key, __u64 first)
{
    __u64 tag = gct_cell_tag(path_hash, key);
    struct gct_cell *cell = gct_cell_at_hand(tag);
    if (cell)
        return cell;
    thread->new_cell.key = key;
    thread->new_cell.first = first;
    return gct_host_cell(gct_cell_search(thread, tag));
}

GCT_INLINE void gct_cell_add(struct gct_cell *cell, __u32 slot, __u64 duration, __u64 children,
                             __u64 probe)
{
    __sync_fetch_and_add(&cell->slots[gct_index(slot, GCT_OCTAVE_SLOTS)], 1);
    __sync_fetch_and_add(&cell->total, duration);
    __sync_fetch_and_add(&cell->probe, probe);
    /* Most spans are leaves, and save a locked instruction this way. */
    if (children)
        __sync_fetch_and_add(&cell->children, children);
    for (int tries = 0; tries < 8; tries++) {
        __u64 max = *(volatile __u64 *)&cell->max;
        if (__builtin_expect(max >= duration, true) ||
            __sync_val_compare_and_swap(&cell->max, max, duration) == max)
            break;
    }
}
