/*
 * The one program behind every probe. It knows no runtime: the cookie leads to a run of ops, which
 * the code in engine/ interprets.
 */
#include "budget.h"
#include "calls.h"
#include "engine/shortcuts.h"
#include "events.h"
#include "figures.h"
#include "lifecycle.h"
#include "maps.h"
#include "open_pauses.h"
#include "registers.h"
#include "routines.h"
#include "stepping.h"
#include "thread_exit.h"
#include "thread_registers.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Threads that can claim cells of one target at the same moment. */
#define MAX_RIVALS 32

const volatile __u32 cell_count = 0;

GCT_INLINE bool gct_host_read(__u64 address, __u32 size, __u64 *value)
{
    *value = 0;
    return bpf_probe_read_user(value, (__u32)gct_index(size - 1, sizeof(*value)) + 1,
                               (const void *)address) == 0;
}

GCT_INLINE void gct_host_lose(struct gct_thread *thread, enum gct_loss loss)
{
    count_loss(thread, loss);
}

GCT_INLINE __u32 gct_host_cell_count(void)
{
    return cell_count;
}

GCT_INLINE struct gct_cell *gct_host_cell(__u32 index)
{
    return bpf_map_lookup_elem(&cells, &index);
}

GCT_INLINE void gct_host_list_cell(struct gct_thread *thread, struct gct_cell *cell, __u32 index)
{
    struct gct_target *target = target_of(thread);
    for (int tries = 0; target && tries < MAX_RIVALS; tries++) {
        __u32 older = cell->older = *(volatile __u32 *)&target->newest_cell;
        if (__sync_val_compare_and_swap(&target->newest_cell, older, index + 1) == older)
            return;
    }
    count_loss(thread, GCT_MAP_FULL);
}

GCT_INLINE void gct_host_park(struct gct_thread *thread, const struct gct_span_key *key,
                              struct gct_keyed_span *span)
{
    struct gct_target *target = target_of(thread);
    if (target)
        hold(&target->arming, &span->held_window, gct_has(target->arming.windowed, span->gate));
    bpf_map_update_elem(&keyed_spans, key, span, BPF_ANY);
    if (span->role == GCT_ROLE_PAUSE)
        show_keyed_pause(thread, key, span);
}

GCT_INLINE bool gct_host_unpark(struct gct_thread *thread, const struct gct_span_key *key,
                                struct gct_keyed_span *span)
{
    const struct gct_keyed_span *parked = bpf_map_lookup_elem(&keyed_spans, key);
    if (!parked)
        return false;
    *span = *parked;
    if (span->role == GCT_ROLE_PAUSE)
        withdraw_pause(thread, keyed_owner(key));
    struct gct_target *target = target_of(thread);
    if (bpf_map_delete_elem(&keyed_spans, key) != 0 || !target)
        return false;
    hold(&target->arming, &span->held_window, false);
    return span->start >= target->resumed_at &&
           span->epoch >= target->gates[gct_index(span->gate, GCT_GATES)].armed_epoch;
}

GCT_INLINE struct gct_causes *gct_host_causes(struct gct_thread *thread)
{
    struct gct_target *target = target_of(thread);
    return target ? &target->causes : NULL;
}

GCT_INLINE void gct_host_count_collection(struct gct_thread *thread, bool is_whole)
{
    struct gct_target *target = target_of(thread);
    if (!target)
        return;
    __sync_fetch_and_add(&target->collections, 1);
    __sync_fetch_and_add(&target->covered[GCT_TIER_PHASES], is_whole);
}

/* Takes known_thread(). Returns the current thread's state, or NULL if it is not the target's. */
GCT_INLINE struct gct_thread *thread_of(struct gct_target *target, __u32 slot,
                                        struct gct_thread *thread)
{
    if (!thread)
        thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL,
                                      BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread) {
        __sync_fetch_and_add(&target->lost[GCT_MAP_FULL], 1);
        return NULL;
    }
    if (thread->serial == target->serial && thread->meter.last_hit >= target->resumed_at)
        return thread;
    /* The kernel's filter lets others through: a vfork child shares the target's memory. */
    if (current_pid() != target->pid)
        return NULL;
    /* The thread may have spans open from another runtime, or from before a time without probes. */
    settle_spans(thread, false);
    gct_thread_reset(thread, target->serial);
    thread->target = slot;
    thread->clock_offset = target->clock_offset;
    thread->batch.thread = current_tid();
    return thread;
}

/* Moves on to the site's next op. NULL after the last. */
GCT_INLINE const struct gct_op *next_op(const struct gct_op *op, __u32 *index)
{
    __u32 next = ++*index;
    return op->flags & GCT_LAST ? NULL : bpf_map_lookup_elem(&ops, &next);
}

/* Returns whether shortcuts did all of it. */
GCT_INLINE bool run_ops(struct gct_thread *thread, struct pt_regs *regs, const struct gct_op *op,
                        __u32 first)
{
    /* The usual site ends a phase, and then begins the next or ends their parent. */
    if (gct_end_shortcut(thread, op) && !(op = next_op(op, &first)))
        return true;
    if ((gct_begin_shortcut(thread, op) || gct_end_shortcut(thread, op)) && !next_op(op, &first))
        return true;

    load_registers(thread, regs);
    /* With the lookup last, clang enters the loop in the middle, which Linux 6.1 refuses. */
    for (__u32 done = 0; done < GCT_MAX_SITE_OPS; done++) {
        __u32 index = first + done;
        op = bpf_map_lookup_elem(&ops, &index);
        if (!op)
            break;
        gct_run(thread, op);
        if (op->flags & GCT_LAST)
            break;
    }
    return false;
}

SEC("uprobe")
int on_site(struct pt_regs *regs)
{
    /* First, because reading the clock waits for all that the CPU has under way. */
    __u64 time = bpf_ktime_get_ns();
    struct gct_thread *thread = known_thread();
    bool timed = thread && gct_meter_is_due(&thread->meter, time);
    __u64 pace_ns = timed ? bpf_ktime_get_ns() - time : 0;

    __u64 cookie = bpf_get_attach_cookie(regs);
    __u32 first = (__u32)cookie;
    const struct gct_op *op = bpf_map_lookup_elem(&ops, &first);
    /* Links close in the background, so a probe can outlive its ops. */
    if (!op || !cookie || op->serial != cookie >> 32)
        return 0;
    if (op->action == GCT_LOADER)
        return notify(GCT_NOTICE_LOADER, 0);

    __u32 slot = op->target;
    struct gct_target *target = bpf_map_lookup_elem(&targets, &slot);
    if (!target || !target->live || !(thread = thread_of(target, slot, thread)))
        return 0;
    if (thread->doubtful_site)
        settle_stepping(thread, target);
    if (op->stepping == GCT_MAYBE_STEPPED)
        thread->doubtful_site = cookie;
    struct gct_hit *hit = &thread->hit;
    hit->time = time;
    hit->pace_ns = pace_ns;
    hit->timed = timed;
    hit->stepped = op->stepping == GCT_STEPPED;
    hit->hot = op->flags & GCT_HOT;
    gct_meter_begin(thread, &target->costs, hit);
    target->pace = thread->meter.pace;
    thread->hot_ns = target->hot_ns;
    thread->gate = op->site_gate;
    open_gates(thread, target, time);
    load_position(thread, regs, op->address);

    bool was_quick = run_ops(thread, regs, op, first);
    if (thread->pause_start || thread->shown_pause)
        show_pause(thread);
    if (thread->has_collected)
        end_calls(thread, target);
    __u64 ended = was_quick && !hit->timed ? 0 : bpf_ktime_get_ns();
    charge(thread, target, gct_meter_end(thread, hit, ended));
    return thread->routines_due ? run_routines(regs, thread) : 0;
}
