/*
 * What each allocator will take for a request. Knowing that at its entry saves a second probe at
 * its exit, which the kernel would have to single-step.
 */
#pragma once

#include "gctrace/runtimes/allocators.h"
#include "modes/alloc_samples.h"
#include "runtimes/boehm.h"
#include "runtimes/d.h"
#include "runtimes/go.h"
#include "runtimes/hotspot.h"
#include "runtimes/v8.h"

const volatile __u32 labels[GCT_ALLOC_ROUTINES] SEC(GCT_ROUTINE_LABELS) = {0};

/* What the routines keep for each thread. */
struct draft {
    struct gct_alloc_event event;
    struct draft_state {
        __u32 serial;
        bool waiting; /* for Boehm's collector to choose the size class */
        bool uncollectable;
        __u64 large_request; /* that the probe for small objects has passed over */
        struct d_thread d;
        struct hotspot_thread hotspot;
        struct v8_series v8[2];
    } state;
};

GCT_INLINE bool is_routine(const struct gct_thread *thread, enum gct_alloc_routine routine)
{
    return thread->routine_label == labels[routine];
}

GCT_INLINE void send_once_sized(struct draft *draft, const struct gct_thread *thread)
{
    draft->event.taken = boehm_size(thread, draft->event.requested, draft->state.uncollectable);
    draft->state.waiting = !draft->event.taken;
    if (!draft->state.waiting)
        send(&draft->event, thread);
}

GCT_INLINE bool record_boehm(struct draft *draft, const struct gct_thread *thread, __u64 pc)
{
    bool uncollectable = is_routine(thread, GCT_ALLOCATE_BOEHM_UNCOLLECTABLE),
         is_refill = is_routine(thread, GCT_BOEHM_REFILLED);
    if (!uncollectable && !is_refill && !is_routine(thread, GCT_ALLOCATE_BOEHM) &&
        !is_routine(thread, GCT_ALLOCATE_BOEHM_LARGE))
        return false;
    if (draft->state.waiting)
        send_once_sized(draft, thread);
    __u64 size = thread->arguments[0], sort = thread->arguments[1];
    if (is_refill)
        return true;
    if (sort == BOEHM_OWN_SORT &&
        boehm_is_large(thread, size) != (thread->gate == GCT_LARGE_GATE)) {
        draft->state.large_request = size;
        return true;
    }
    if (draft->state.waiting)
        count_loss(thread, GCT_EVENTS_DROPPED);
    begin_event(&draft->event, thread, pc);
    draft->event.requested = size;
    if (sort == BOEHM_ROUNDED) {
        if (size - draft->state.large_request <= BOEHM_GRANULE)
            draft->event.requested = draft->state.large_request;
        draft->event.taken = size;
        draft->state.waiting = false;
        send(&draft->event, thread);
        return true;
    }
    draft->state.uncollectable = uncollectable;
    send_once_sized(draft, thread);
    return true;
}

GCT_INLINE bool record_each(struct draft *draft, const struct gct_thread *thread,
                            struct gct_target *target, __u64 *found, __u64 pc)
{
    struct gct_alloc_event *event = &draft->event;
    __u64 amount = thread->arguments[0], second = thread->arguments[1];
    bool grows = is_routine(thread, GCT_GROW), is_bin = is_routine(thread, GCT_ALLOCATE_D_BIN);
    if (!grows && !is_bin && !is_routine(thread, GCT_ALLOCATE) &&
        !is_routine(thread, GCT_ALLOCATE_LARGE))
        return false;
    begin_event(event, thread, pc);
    if (grows) {
        event->grown = amount * second;
    } else {
        event->requested = amount;
        event->taken = is_bin ? d_bin_size(amount) : round_up_to(amount, second);
        d_follow_count(&draft->state.d, target, found, event->taken, thread->hit.time);
    }
    send(event, thread);
    return true;
}

GCT_INLINE void record_sample(struct draft_state *state, const struct gct_thread *thread,
                              struct gct_target *target, __u64 *found, const struct pt_regs *regs)
{
    struct choice choice = {.gate = thread->gate};
    bool is_refill = is_routine(thread, GCT_SAMPLE_HOTSPOT_REFILL),
         is_old = is_routine(thread, GCT_SAMPLE_V8_OLD);
    struct v8_series *series = &state->v8[gct_index(is_old, 2)];
    if (is_refill || is_routine(thread, GCT_SAMPLE_HOTSPOT_OUTSIDE)) {
        hotspot_choose(&choice, &state->hotspot, thread, target->layout.allocator, is_refill);
    } else if (is_old || is_routine(thread, GCT_SAMPLE_V8_YOUNG)) {
        v8_choose(&choice, series, thread, target, found);
        choice.series = (__u64)thread->batch.thread << 1 | is_old;
    } else if (is_routine(thread, GCT_V8_START_MOVED)) {
        v8_note_moved_start(&state->v8[0], thread, target, *found);
        v8_note_moved_start(&state->v8[1], thread, target, *found);
    } else if (is_routine(thread, GCT_SAMPLE_GO_USED_SPAN)) {
        go_choose_by_used_span(&choice, thread, found);
    } else if (is_routine(thread, GCT_SAMPLE_GO_NEW_SPAN)) {
        go_choose_by_new_span(&choice, thread);
    } else if (is_routine(thread, GCT_SAMPLE_LARGE)) {
        choice.bytes = choice.size = round_up_to(thread->arguments[0], thread->arguments[1]);
    }
    if (send_sample(&choice, thread, target, regs) && choice.series)
        v8_note_sent(series);
}

GCT_INLINE void record(struct draft *draft, const struct gct_thread *thread,
                       const struct pt_regs *regs)
{
    struct gct_target *target = target_of(thread);
    struct gct_routine_target *told = accepted_target(thread);
    if (!target || !told)
        return;
    if (draft->state.serial != thread->serial)
        draft->state = (struct draft_state){.serial = thread->serial};
    if (!record_boehm(draft, thread, program_counter(regs)) &&
        !record_each(draft, thread, target, &told->found, program_counter(regs)))
        record_sample(&draft->state, thread, target, &told->found, regs);
}
