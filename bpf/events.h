/* Sends committed records to userspace, when events are on. */
#pragma once

#include "routines.h"

/* A wake-up costs the target an interrupt, so userspace polls until the ring is this full. */
#define WAKE_AT (GCT_EVENT_RING / 4)

/* Shorter collections are not sent. All ones turns events off. */
__u64 event_threshold_ns = ~0ULL;

GCT_INLINE void send_batch(struct gct_thread *thread, void *batch, __u64 size)
{
    __u64 wake = bpf_ringbuf_query(&batches, BPF_RB_AVAIL_DATA) > WAKE_AT ? BPF_RB_FORCE_WAKEUP
                                                                          : BPF_RB_NO_WAKEUP;
    if (bpf_ringbuf_output(&batches, batch, size, wake) < 0)
        count_loss(thread, GCT_EVENTS_DROPPED);
}

GCT_INLINE bool gct_host_wants_events(void)
{
    return event_threshold_ns != ~0ULL;
}

GCT_INLINE void gct_host_publish(struct gct_thread *thread)
{
    bool is_sighted = thread->was_sent && !thread->depth;
    if ((!gct_host_wants_events() && !is_sighted) || !thread->record_count)
        return;
    __u64 last = gct_index(thread->record_count - 1, GCT_RECORDS);
    __u64 size = sizeof(thread->batch) + (last + 1) * sizeof(struct gct_record);
    thread->batch.serial = thread->serial;
    thread->batch.depth = thread->depth;
    thread->batch.is_long = thread->is_long;
    if (is_sighted && bpf_ringbuf_output(&sighted, &thread->batch, size, BPF_RB_NO_WAKEUP) < 0)
        count_loss(thread, GCT_EVENTS_DROPPED);
    /* Userspace adds the phases that the sampler found, and makes the event from that. */
    else if (is_sighted && thread->is_long && thread->records[last].unarmed)
        return;
    if (!gct_host_wants_events() ||
        (!thread->depth && thread->records[last].duration < event_threshold_ns))
        return;
    for (__u32 depth = 0; depth < GCT_MAX_DEPTH && depth < thread->depth; depth++)
        thread->batch.open[gct_index(depth, GCT_PATH_SLOTS)] = gct_span_at(thread, depth)->name;
    send_batch(thread, &thread->batch, size);
}

GCT_INLINE void gct_host_publish_keyed(struct gct_thread *thread, const struct gct_record *record)
{
    if (record->duration < event_threshold_ns)
        return;
    thread->lone.batch.serial = thread->serial;
    thread->lone.batch.thread = thread->batch.thread;
    thread->lone.batch.keyed = true;
    thread->lone.record = *record;
    send_batch(thread, &thread->lone, sizeof(thread->lone));
}

GCT_INLINE void publish_figures(struct gct_thread *thread, __u64 start, __u64 duration)
{
    if (duration < event_threshold_ns)
        return;
    thread->pause.batch.serial = thread->serial;
    thread->pause.batch.thread = thread->batch.thread;
    thread->pause.batch.has_figures = true;
    thread->pause.start = start;
    send_batch(thread, &thread->pause, sizeof(thread->pause));
}
