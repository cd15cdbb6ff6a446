/* Calls and branches on x86-64, for engine/arch.h. A call pushes its return address. */
#pragma once

#include "engine/memory.h"

/* A condition has a bit for each state of the flags in which it holds. */
GCT_INLINE bool gct_arch_holds(const struct gct_thread *thread, __u32 condition)
{
    return condition >> (thread->flag_state & 31) & 1;
}

GCT_INLINE bool gct_arch_saved_return_address(const struct gct_thread *thread, __u64 frame,
                                              __u64 *address)
{
    return thread->stack_pointer < frame &&
           gct_host_read(frame - sizeof(*address), sizeof(*address), address);
}

GCT_INLINE void gct_arch_return_address(const struct gct_thread *thread, __u64 frame,
                                        __u64 *address)
{
    (void)thread;
    gct_host_read(frame - sizeof(*address), sizeof(*address), address);
}
