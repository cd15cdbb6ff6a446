/* Files the calls of each counted site under the collection that they belong to. */
#pragma once

#include "budget.h"

GCT_INLINE __u64 calls_so_far(struct gct_thread *thread, __u64 path_hash)
{
    struct gct_cell_key key = {.type = GCT_CELL_COUNTER, .gate = GCT_HOT_GATE, .depth = 1};
    const struct gct_cell *cell = gct_cell(thread, path_hash, key, thread->now);
    return cell ? cell->total : 0;
}

GCT_FUNCTION int file_calls(struct gct_thread *thread, struct gct_target *target, __u32 site,
                            __u32 is_whole)
{
    if (!thread || !target)
        return 0;
    __u64 index = gct_index(site, GCT_COUNTED_SITES);
    thread->new_cell.path[0] = target->calls.labels[index];
    __u64 path_hash = gct_hash(gct_root_hash(thread), thread->new_cell.path[0]);
    __u64 total = calls_so_far(thread, path_hash), calls = total - target->calls.before[index];
    target->calls.before[index] = total;
    if (!is_whole)
        return 0;
    __u32 slot = gct_slot_of(calls);
    struct gct_cell_key key = {.kind = thread->collection_kind,
                               .type = GCT_CELL_CALLS,
                               .gate = GCT_HOT_GATE,
                               .octave = (__u8)(slot / GCT_OCTAVE_SLOTS),
                               .depth = 1};
    struct gct_cell *cell = gct_cell(thread, path_hash, key, thread->now);
    if (cell)
        gct_cell_add(cell, slot, calls, 0, 0);
    return 0;
}

/* Call after a hit that has ended a collection. */
GCT_FUNCTION int end_calls(struct gct_thread *thread, struct gct_target *target)
{
    if (!thread || !target)
        return 0;
    struct gct_calls *calls = &target->calls;
    struct gct_gate *gate = &target->gates[GCT_HOT_GATE];
    thread->has_collected = false;
    if (calls->was_cut && __sync_lock_test_and_set(&calls->was_cut, 0))
        gct_tally(thread,
                  (struct gct_cell_key){.kind = thread->collection_kind, .type = GCT_CELL_CUT}, 0,
                  1);
    if (!(target->arming.armed & GCT_HOT_BIT))
        return 0;
    bool is_whole = calls->armed_epoch == gate->armed_epoch;
    calls->armed_epoch = gate->armed_epoch;
    __sync_fetch_and_add(&target->covered[GCT_TIER_COUNTERS], is_whole);
    for (__u32 site = 0; site < GCT_COUNTED_SITES && calls->labels[site]; site++)
        file_calls(thread, target, site, is_whole);
    if (!calls->allowance_ns)
        return 0;
    gate->limit_ns = gate->spent_ns + calls->allowance_ns;
    if (is_whole && --calls->collections_left == 0)
        disarm(&target->arming, GCT_HOT_BIT);
    return 0;
}
