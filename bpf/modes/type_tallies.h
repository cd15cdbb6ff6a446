/*
 * What the routines of --types share. A walk is part of a pause, so it adds up by the address of a
 * type, and looks a name up only when it hands a sum over.
 */
#pragma once

#include "gctrace/modes/types.h"
#include "modes/routine_targets.h"

#define CHUNK_SIZE 2048
#define CHUNK_SPARE 64
#define TALLY_BITS 7
#define TALLIES (1 << TALLY_BITS)
#define MOST_OBJECTS (1 << 23)    /* the limit of bpf_loop() */
#define BUDGETED_WALK_NS 25000000 /* with the budget's bucket, under 50 ms */

struct tally {
    __u64 name; /* where the type points to it; 0 if the entry is free */
    __u32 promoted, promoted_bytes, freed_young, freed_aged, freed_old, garbage;
};

struct walk {
    __u64 at, limit;
    __u64 chunk_start, chunk_end;
    __u64 deadline;
    __u64 collection; /* the start of the last one whose garbage was counted */
    struct tally tallies[TALLIES];
    __u8 chunk[CHUNK_SIZE + CHUNK_SPARE];
};

_Static_assert(sizeof(struct walk) < 7 << 10, "some kernels cannot allocate 8 KB in a probe");

/* By thread, not by CPU: this program can be preempted. */
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct walk);
} walks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 16384);
    __type(key, struct gct_type_key);
    __type(value, struct gct_type_counts);
} types SEC(".maps");

struct walker {
    struct gct_thread *thread;
    struct walk *walk;
};

GCT_INLINE bool read_user(void *to, __u64 size, __u64 address)
{
    return bpf_probe_read_user(to, (__u32)size, (const void *)address) == 0;
}

GCT_INLINE bool read_name(struct gct_type_key *key, __u64 pointer)
{
    __u64 name;
    return read_user(&name, sizeof(name), pointer) &&
           (!name || bpf_probe_read_user_str(key->name, sizeof(key->name), (const void *)name) > 0);
}

/* Adds a tally to its type's totals, and frees it. */
GCT_FUNCTION int hand_over(struct gct_thread *thread, struct tally *tally)
{
    static const struct gct_type_counts none;
    if (!thread || !tally || !tally->name)
        return 0;
    const struct tally counts = *tally;
    struct gct_type_key key = {.serial = thread->serial};
    bool named = read_name(&key, tally->name);
    *tally = (struct tally){0};
    if (!named) {
        count_loss(thread, GCT_UNREADABLE);
        return 0;
    }
    struct gct_type_counts *total = bpf_map_lookup_elem(&types, &key);
    if (!total) {
        bpf_map_update_elem(&types, &key, &none, BPF_NOEXIST);
        total = bpf_map_lookup_elem(&types, &key);
    }
    if (!total) {
        count_loss(thread, GCT_MAP_FULL);
        return 0;
    }
    __sync_fetch_and_add(&total->promoted, counts.promoted);
    __sync_fetch_and_add(&total->promoted_bytes, counts.promoted_bytes);
    __sync_fetch_and_add(&total->freed_young, counts.freed_young);
    __sync_fetch_and_add(&total->freed_aged, counts.freed_aged);
    __sync_fetch_and_add(&total->freed_old, counts.freed_old);
    __sync_fetch_and_add(&total->garbage, counts.garbage);
    return 0;
}

GCT_INLINE struct tally *tally_of(const struct walker *walker, __u64 name)
{
    __u64 hash = name * 0x9e3779b97f4a7c15ULL >> (64 - TALLY_BITS);
    struct tally *tally = &walker->walk->tallies[gct_index(hash, TALLIES)];
    if (tally->name != name) {
        hand_over(walker->thread, tally);
        tally->name = name;
    }
    return tally;
}

GCT_INLINE long give_up(const struct walker *walker, enum gct_loss loss)
{
    count_loss(walker->thread, loss);
    return 1;
}

static long visit_tally(__u32 index, const struct walker *walker)
{
    struct walk *walk = walker->walk;
    return hand_over(walker->thread, &walk->tallies[gct_index(index, TALLIES)]);
}

/* NULL, with a loss counted, if there is no room for it. */
GCT_INLINE struct walk *begin_walk(struct gct_thread *thread, bool budgeted)
{
    struct walk *walk = bpf_task_storage_get(&walks, bpf_get_current_task_btf(), NULL,
                                             BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (walk)
        walk->deadline = budgeted ? thread->meter.last_hit + BUDGETED_WALK_NS : ~0ULL;
    else
        count_loss(thread, GCT_MAP_FULL);
    return walk;
}
