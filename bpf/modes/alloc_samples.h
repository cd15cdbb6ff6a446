/* Thins out the samples of --alloc, and sends the rest. */
#pragma once

#include "modes/alloc_events.h"

#define FADING_NS (1 << 25)
/* How many samples a gate sends in that time: 2,400 a second under a budget, and else 30,000. */
#define FEW_SAMPLES 80
#define MANY_SAMPLES 1000

/* What a runtime's routine makes of a hit. It is no sample if it stands for no bytes. */
struct choice {
    __u64 bytes, size, type, series, earlier_type;
    __u32 gate;
};

/*
 * A sample of fewer bytes than the threshold is kept by chance, and then stands for that many. This
 * is fair because the threshold follows only earlier samples. Races merely blur it.
 */
GCT_INLINE __u64 thin_out(struct gct_target *target, const struct choice *choice, __u64 now)
{
    struct gct_volume *recent =
        &target->recent_samples[gct_index(choice->gate == GCT_SMALL_GATE, 2)];
    __u64 bytes = choice->bytes;
    __u64 age_ns = now > recent->at ? now - recent->at : 0;
    __u64 faded = age_ns < FADING_NS ? recent->bytes - recent->bytes * age_ns / FADING_NS : 0;
    __u64 threshold =
        faded / (target->gates[GCT_SMALL_GATE].limit_ns == ~0ULL ? MANY_SAMPLES : FEW_SAMPLES);
    *recent = (struct gct_volume){faded + bytes, now};
    return bytes >= threshold ? bytes : bpf_get_prandom_u32() % threshold < bytes ? threshold : 0;
}

/* Returns whether it was sent. */
GCT_INLINE bool send_sample(const struct choice *choice, const struct gct_thread *thread,
                            struct gct_target *target, const struct pt_regs *regs)
{
    __u64 bytes = choice->bytes ? thin_out(target, choice, thread->hit.time) : 0;
    if (!bytes)
        return false;
    struct gct_alloc_sample *sample = bpf_ringbuf_reserve(&events, sizeof(*sample), 0);
    if (!sample) {
        count_loss(thread, GCT_EVENTS_DROPPED);
        return false;
    }
    sample->serial = thread->serial;
    sample->gate = choice->gate;
    sample->bytes = bytes;
    sample->size = choice->size;
    sample->type = choice->type;
    sample->series = choice->series;
    sample->earlier_type = choice->earlier_type;
    capture_thread(&sample->capture, sample->pages, thread, regs);
    bpf_ringbuf_submit(sample, wakeup_for(sizeof(*sample)));
    return true;
}
