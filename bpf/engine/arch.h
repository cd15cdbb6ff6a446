/*
 * What the span engine needs to know of calls and branches. Each folder of bpf/arch defines it in
 * control.h, as plain C. That folder's registers.h copies a hit's registers into the thread.
 */
#pragma once

#include "engine/host.h"

/* Whether a branch's condition, as the decoder in userspace wrote it, holds now. 0 never does. */
GCT_INLINE bool gct_arch_holds(const struct gct_thread *thread, __u32 condition);
/* For a function that has just been entered with this frame. Gives 0 if it cannot be read. */
GCT_INLINE void gct_arch_return_address(const struct gct_thread *thread, __u64 frame,
                                        __u64 *address);
/*
 * What is now in the place of an outer frame's return address. False if that is not known, or if
 * the stack pointer shows that the frame is gone.
 */
GCT_INLINE bool gct_arch_saved_return_address(const struct gct_thread *thread, __u64 frame,
                                              __u64 *address);

#include "control.h"
