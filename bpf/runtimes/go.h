/* Weighs the allocations for which a Go processor has to get another span. */
#pragma once

#include "modes/alloc_samples.h"

/* Where an mcache can have its spans, by their class. */
#define GO_FIRST_SPANS 40
#define GO_LAST_SPANS 64
#define GO_SPAN_COUNTS 96
#define GO_OLD_SPAN_SLOTS 56 /* in 1.18 */
#define GO_LARGEST_SMALL 32768

struct go_span_counts {
    __u16 used;
    __u8 class, state, needs_zeroing, is_arena;
    __u16 used_before; /* when the processor got it; not in 1.18 */
    __u64 slot_size;
};

GCT_INLINE bool go_read_span(struct go_span_counts *counts, __u64 span)
{
    return !bpf_probe_read_user(counts, sizeof(*counts), (const void *)(span + GO_SPAN_COUNTS)) &&
           counts->slot_size <= GO_LARGEST_SMALL;
}

/* The operands are the mcache and a class. A span in another class's place shows a wrong offset. */
GCT_INLINE void go_choose_by_used_span(struct choice *choice, const struct gct_thread *thread,
                                       __u64 *found)
{
    __u8 class = (__u8)thread->arguments[1];
    __u64 place = thread->arguments[0] + class * sizeof(__u64), known = *found;
    for (__u64 spans = GO_FIRST_SPANS; spans <= GO_LAST_SPANS; spans += sizeof(__u64)) {
        struct go_span_counts counts;
        if ((known && spans != known) || !go_read_span(&counts, user_word(place + spans)) ||
            counts.class != class || counts.used <= counts.used_before)
            continue;
        *found = spans;
        choice->size = counts.slot_size;
        choice->bytes = (__u64)(counts.used - counts.used_before) * counts.slot_size;
        return;
    }
}

/* The operand is the span. */
GCT_INLINE void go_choose_by_new_span(struct choice *choice, const struct gct_thread *thread)
{
    struct go_span_counts counts;
    __u64 span = thread->arguments[0], slots = user_word(span + GO_OLD_SPAN_SLOTS);
    if (!go_read_span(&counts, span) || slots <= counts.used || slots > GO_LARGEST_SMALL)
        return;
    choice->size = counts.slot_size;
    choice->bytes = (slots - counts.used) * counts.slot_size;
}
