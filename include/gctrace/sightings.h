/* What the sampler sends to userspace each time that it has looked at a thread. */
#pragma once

#include "gctrace/maps.h"

#define GCT_SIGHTING_RING (4 << 20)
#define GCT_SIGHTING_PAGE 4096
#define GCT_SIGHTING_PAGES 8

enum gct_thread_state {
    GCT_RUNNING,
    GCT_QUEUED,
    GCT_THROTTLED,
    GCT_BLOCKED,
    GCT_THREAD_STATES,
};

enum gct_stack_copy {
    GCT_NO_PAUSE,   /* the thread is known to be in no pause that is wanted */
    GCT_SAME_STACK, /* it has not run since its last sighting */
    GCT_NEW_STACK,  /* pages of it follow */
};

struct gct_sighting {
    __u64 time;
    __u64 pause_start; /* on the thread's clock, if a probe saw it begin; or 0 */
    __u64 minor_faults, major_faults;
    __u64 words[GCT_STATE_WORDS];
    __u64 pc;
    __u64 regs[GCT_GENERAL_REGS];
    __u32 serial, thread;
    /* The open spans that probes saw begin. */
    __u32 names[GCT_PATH_SLOTS];
    __u16 rules[GCT_PATH_SLOTS];
    __u8 depth;
    __u8 state, copy, has_words;
    __u16 start, end; /* within the pages: of the stack pointer, and of what could be read */
};
