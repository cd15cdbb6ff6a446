/* Copies the current thread's registers and the top of its stack. */
#pragma once

#include "gctrace/modes/capture.h"
#include "registers.h"
#include "routines.h"

/* The including file defines CAPTURED_PAGES, as a power of two. */
#define CAPTURED_WORDS (CAPTURED_PAGES * (GCT_STACK_PAGE / sizeof(__u64)))
#define MOST_FRAMES 128
#define LOWEST_OBJECT (1 << 20) /* a read that fails takes as long as twenty others */

/* 0 if it cannot be read. */
GCT_INLINE __u64 user_word(__u64 address)
{
    __u64 word = 0;
    bpf_probe_read_user(&word, sizeof(word), (const void *)address);
    return word;
}

struct pin_search {
    struct gct_capture *capture;
    const __u8 *pages;
    __u64 size, lowest; /* of the pages */
    __u64 frame_pointer;
    struct gct_pinning pinning;
};

GCT_INLINE __u64 copied_word(const struct pin_search *search, __u64 address)
{
    __u64 offset = address - search->lowest;
    if (offset >= search->size)
        return 0;
    return ((const __u64 *)search->pages)[gct_index(offset / sizeof(__u64), CAPTURED_WORDS)];
}

static long pin_frame(__u32 index, struct pin_search *search)
{
    struct gct_capture *capture = search->capture;
    __u64 frame = search->frame_pointer, slot = frame + (__u64)(__s64)search->pinning.slot;
    __u64 object = copied_word(search, slot), beside = copied_word(search, slot + sizeof(__u64));
    if ((object & beside & 1) && object > LOWEST_OBJECT && beside > LOWEST_OBJECT)
        capture->pins[gct_index(capture->pin_count++, GCT_MAX_PINS)] =
            (struct gct_pin){frame, user_word(object + (__u64)(__s64)search->pinning.field)};
    search->frame_pointer = copied_word(search, frame);
    return search->frame_pointer <= frame || capture->pin_count >= GCT_MAX_PINS;
}

/* Page by page, because a read that runs past the end of the stack yields nothing at all. */
GCT_INLINE void capture_thread(struct gct_capture *capture, __u8 (*pages)[GCT_STACK_PAGE],
                               const struct gct_thread *thread, const struct pt_regs *regs)
{
    const struct gct_target *target = target_of(thread);
    __u64 lowest = thread->stack_pointer & ~(__u64)(GCT_STACK_PAGE - 1);
    capture->time = thread->hit.time;
    capture->pc = program_counter(regs);
    __builtin_memcpy(capture->regs, thread->regs, sizeof(capture->regs));
    capture->start = capture->end = (__u32)(thread->stack_pointer - lowest);
    capture->pin_count = 0;
    for (__u32 page = 0; page < CAPTURED_PAGES; page++) {
        if (bpf_probe_read_user(pages[page], GCT_STACK_PAGE,
                                (const void *)(lowest + (__u64)page * GCT_STACK_PAGE)))
            break;
        capture->end = (page + 1) * GCT_STACK_PAGE;
    }
    if (!target || !target->layout.pinning.slot)
        return;
    struct pin_search search = {
        capture, pages[0], capture->end, lowest, frame_pointer(regs), target->layout.pinning};
    bpf_loop(MOST_FRAMES, pin_frame, &search, 0);
}
