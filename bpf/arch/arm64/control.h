/*
 * Calls and branches on arm64, for engine/arch.h. A call leaves its return address in the link
 * register. A function that calls others saves that, perhaps signed, beside its caller's frame
 * pointer, and points its own at the pair.
 */
#pragma once

#include "engine/memory.h"
#include "gctrace/arch/arm64.h"

#define GCT_ADDRESS_BITS ((1ULL << 48) - 1) /* the rest of a return address is its signature */
#define GCT_MOST_PAIRS 16                   /* between a hit and an outer frame */

GCT_INLINE bool gct_arch_holds(const struct gct_thread *thread, __u32 condition)
{
    __u64 state = thread->regs[gct_index(condition >> GCT_ARM64_REGISTER_SHIFT, GCT_GENERAL_REGS)];
    __u32 form = condition >> GCT_ARM64_STATE_SHIFT & 3;
    if (form == GCT_ARM64_FLAGS)
        state = thread->flag_state & 15;
    else if (form == GCT_ARM64_SINGLE_BIT)
        state = state >> (condition >> GCT_ARM64_BIT_SHIFT & 63) & 1;
    else
        state = (form == GCT_ARM64_WHOLE ? state : (__u32)state) != 0;
    return condition >> state & 1;
}

/* The frame's own pair is the last of the chain that lies below it. */
GCT_INLINE bool gct_arch_saved_return_address(const struct gct_thread *thread, __u64 frame,
                                              __u64 *address)
{
    *address = thread->regs[GCT_LINK_REGISTER] & GCT_ADDRESS_BITS;
    if (thread->stack_pointer >= frame)
        return thread->stack_pointer == frame;
    __u64 pair = thread->regs[GCT_FRAME_POINTER];
    for (int i = 0; i < GCT_MOST_PAIRS && pair < frame; i++) {
        if (!gct_host_read(pair, sizeof(*address), address))
            return false;
        if (*address >= frame) {
            bool is_read = gct_host_read(pair + sizeof(*address), sizeof(*address), address);
            *address &= GCT_ADDRESS_BITS;
            return is_read;
        }
        pair = *address;
    }
    return false;
}

GCT_INLINE void gct_arch_return_address(const struct gct_thread *thread, __u64 frame,
                                        __u64 *address)
{
    (void)frame;
    *address = thread->regs[GCT_LINK_REGISTER] & GCT_ADDRESS_BITS;
}
