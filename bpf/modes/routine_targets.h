/* What userspace has found out about each target, for a program with a profile's routines. */
#pragma once

#include "routines.h"

#include "gctrace/routines.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, struct gct_routine_target);
} routine_targets SEC(".maps");

/* NULL unless the mode has accepted the thread's target. */
GCT_INLINE struct gct_routine_target *accepted_target(const struct gct_thread *thread)
{
    __u32 slot = thread->target;
    struct gct_routine_target *target = bpf_map_lookup_elem(&routine_targets, &slot);
    return target && target->serial == thread->serial ? target : NULL;
}
