/*
 * What each allocator will take for a request. Knowing that at its entry saves a second probe at
 * its exit, which the kernel would have to single-step.
 */
#pragma once

#include "gctrace/runtimes/allocators.h"
#include "modes/alloc_events.h"
#include "runtimes/boehm.h"
#include "runtimes/d.h"

const volatile __u32 labels[GCT_ALLOC_ROUTINES] SEC(GCT_ROUTINE_LABELS) = {0};

struct draft {
    struct gct_alloc_event event;
    bool waiting; /* for Boehm's collector to choose the size class */
    bool uncollectable;
};

GCT_INLINE void send_once_sized(struct draft *draft, const struct gct_thread *thread)
{
    draft->event.taken = boehm_size(thread, draft->event.requested, draft->uncollectable);
    draft->waiting = !draft->event.taken;
    if (!draft->waiting)
        send(&draft->event, thread);
}

GCT_INLINE void record(struct draft *draft, const struct gct_thread *thread, __u64 pc)
{
    struct gct_alloc_event *event = &draft->event;
    __u32 label = thread->routine_label;
    __u64 amount = thread->arguments[0], second = thread->arguments[1];

    if (draft->waiting && event->serial == thread->serial)
        send_once_sized(draft, thread);
    if (label == labels[GCT_BOEHM_REFILLED])
        return;
    if (draft->waiting)
        count_loss(thread, GCT_EVENTS_DROPPED);
    draft->waiting = false;

    capture(event, thread, pc);
    draft->uncollectable = label == labels[GCT_ALLOCATE_BOEHM_UNCOLLECTABLE];
    if (label == labels[GCT_ALLOCATE_BOEHM] || draft->uncollectable) {
        event->requested = amount;
        send_once_sized(draft, thread);
        return;
    }
    if (label == labels[GCT_GROW]) {
        event->grown = amount * second;
    } else if (label == labels[GCT_ALLOCATE_D_BIN]) {
        event->requested = amount;
        event->taken = d_bin_size(amount);
    } else if (label == labels[GCT_ALLOCATE]) {
        event->requested = amount;
        event->taken = round_up_to(amount, second);
    } else {
        return;
    }
    send(event, thread);
}
