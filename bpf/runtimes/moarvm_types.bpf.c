/*
 * --types: what becomes of MoarVM's objects.
 *
 * After a run, the old half of a nursery still holds every object that was in it, and the survivors
 * point to their copies. One hit walks it all. The walk is part of the pause, so it reads memory in
 * chunks and adds up by STable, and looks a name up only when it hands a sum over.
 */
#include "gctrace/modes/types.h"
#include "gctrace/runtimes/moarvm.h"
#include "modes/routine_targets.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define CHUNK_SIZE 2048
#define TALLY_BITS 7
#define TALLIES (1 << TALLY_BITS)
#define MOST_OBJECTS (1 << 23)    /* the limit of bpf_loop() */
#define BUDGETED_WALK_NS 25000000 /* with the budget's bucket, under 50 ms */

const volatile __u32 labels[MOAR_ROUTINES] SEC(GCT_ROUTINE_LABELS) = {0};

struct tally {
    __u64 stable; /* 0 if the entry is free */
    __u32 promoted, promoted_bytes, freed_young, freed_aged, freed_old;
};

struct walk {
    __u64 at, limit;
    __u64 chunk_start, chunk_end;
    __u64 deadline;
    struct tally tallies[TALLIES];
    __u8 chunk[CHUNK_SIZE + sizeof(struct moar_object)];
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

GCT_INLINE bool read_name(struct gct_type_key *key, __u64 stable)
{
    __u64 name;
    return read_user(&name, sizeof(name), stable + MOAR_DEBUG_NAME_OFFSET) &&
           (!name || bpf_probe_read_user_str(key->name, sizeof(key->name), (const void *)name) > 0);
}

/* Adds a tally to its type's totals, and frees it. */
GCT_FUNCTION int hand_over(struct gct_thread *thread, struct tally *tally)
{
    if (!thread || !tally || !tally->stable)
        return 0;
    const struct gct_type_counts none = {0};
    const struct tally counts = *tally;
    struct gct_type_key key = {.serial = thread->serial};
    bool named = read_name(&key, tally->stable);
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
    return 0;
}

GCT_INLINE struct tally *tally_of(const struct walker *walker, __u64 stable)
{
    __u64 hash = stable * 0x9e3779b97f4a7c15ULL >> (64 - TALLY_BITS);
    struct tally *tally = &walker->walk->tallies[gct_index(hash, TALLIES)];
    if (tally->stable != stable) {
        hand_over(walker->thread, tally);
        tally->stable = stable;
    }
    return tally;
}

GCT_INLINE void count_object(const struct walker *walker, const struct moar_object *object)
{
    struct moar_object copy;
    if (!(object->flags2 & MOAR_FORWARDER_VALID)) {
        struct tally *tally = tally_of(walker, object->stable);
        if (object->flags2 & MOAR_NURSERY_SEEN)
            tally->freed_aged++;
        else
            tally->freed_young++;
    } else if (!read_user(&copy, sizeof(copy), object->forwarder)) {
        count_loss(walker->thread, GCT_UNREADABLE);
    } else if (copy.flags2 & MOAR_SECOND_GEN) {
        struct tally *tally = tally_of(walker, object->stable);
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

GCT_INLINE long give_up(const struct walker *walker, enum gct_loss loss)
{
    count_loss(walker->thread, loss);
    return 1;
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

static long visit_tally(__u32 index, const struct walker *walker)
{
    struct walk *walk = walker->walk;
    return hand_over(walker->thread, &walk->tallies[gct_index(index, TALLIES)]);
}

/* The operands are the nursery's thread context, and the end of what was allocated. */
GCT_INLINE void walk_nursery(struct gct_thread *thread, bool budgeted)
{
    struct walk *walk = bpf_task_storage_get(&walks, bpf_get_current_task_btf(), NULL,
                                             BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!walk) {
        count_loss(thread, GCT_MAP_FULL);
        return;
    }
    if (!read_user(&walk->at, sizeof(walk->at), thread->arguments[0] + MOAR_FROMSPACE_OFFSET)) {
        count_loss(thread, GCT_UNREADABLE);
        return;
    }
    walk->limit = thread->arguments[1];
    walk->chunk_end = 0;
    walk->deadline = budgeted ? thread->meter.last_hit + BUDGETED_WALK_NS : ~0ULL;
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
    if (read_user(&tally.stable, sizeof(tally.stable), field))
        hand_over(thread, &tally);
    else
        count_loss(thread, GCT_UNREADABLE);
}

SEC("uprobe")
int on_types(struct pt_regs *regs)
{
    struct gct_thread *thread = known_thread();
    if (!thread)
        return 0;
    struct gct_target *target = target_of(thread);
    if (!target || !accepted_target(thread))
        return run_routines(regs, thread);

    struct gct_gate *gate = &target->gates[GCT_TIER_COUNTERS];
    __u64 start = bpf_ktime_get_ns();
    if (thread->routine_label == labels[MOAR_FREE_NURSERY])
        walk_nursery(thread, gate->limit_ns != ~0ULL);
    else if (thread->routine_label == labels[MOAR_FREE_OLD])
        count_old(thread);
    __sync_fetch_and_add(&target->hot_ns, charge_routine(thread, GCT_TIER_COUNTERS, start));
    return run_routines(regs, thread);
}
