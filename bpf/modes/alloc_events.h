/* Fills in and sends the events of --alloc. */
#pragma once

#define CAPTURED_PAGES GCT_SAMPLE_PAGES

#include "gctrace/modes/alloc.h"

#include "modes/capture.h"

#define WAKE_AT (1 << 20)

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, GCT_ALLOC_RING);
} events SEC(".maps");

GCT_INLINE __u64 round_up_to(__u64 size, __u64 unit)
{
    return unit ? (size + unit - 1) / unit * unit : size;
}

/* A wakeup costs more than the rest of a hit, so there is one for each batch. */
GCT_INLINE __u64 wakeup_for(__u64 size)
{
    __u64 queued = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA);
    return queued >= WAKE_AT && queued < WAKE_AT + 2 * size ? BPF_RB_FORCE_WAKEUP
                                                            : BPF_RB_NO_WAKEUP;
}

GCT_INLINE void begin_event(struct gct_alloc_event *event, const struct gct_thread *thread,
                            __u64 pc)
{
    event->serial = thread->serial;
    event->gate = (__u16)thread->gate;
    event->requested = event->taken = event->grown = 0;
    event->pc = pc;
    __builtin_memcpy(event->regs, thread->regs, sizeof(event->regs));

    /* A read that runs off the end of the stack fails as a whole. */
    const void *top = (const void *)thread->stack_pointer;
    __u32 size = GCT_ALLOC_STACK;
    if (bpf_probe_read_user(event->stack, size, top) < 0) {
        size = (__u32)gct_index(~thread->stack_pointer, GCT_STACK_PAGE) + 1;
        if (bpf_probe_read_user(event->stack, size, top) < 0)
            size = 0;
    }
    event->stack_size = (__u16)size;
}

GCT_INLINE void send(struct gct_alloc_event *event, const struct gct_thread *thread)
{
    if (bpf_ringbuf_output(&events, event, sizeof(*event), wakeup_for(sizeof(*event))) < 0)
        count_loss(thread, GCT_EVENTS_DROPPED);
}
