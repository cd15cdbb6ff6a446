/* What the kernel sends to userspace when events are on: a batch, and then its records. */
#pragma once

#include "gctrace/maps.h"

#define GCT_RECORDS 64 /* that a thread can hold, and so in one batch */

/* A finished span, pause or collection that is not in the cells yet. Children precede parents. */
struct gct_record {
    __u64 start, duration, self;
    __u64 probe; /* what was taken off the duration */
    __u32 name, kind, cause;
    __u8 type;
    __u8 depth;
    __u8 role;
    __u8 gate;
    __u8 unarmed; /* inner phases were not probed throughout */
    __u8 distorted;
    __u8 held; /* by its parent, which then says whether it is distorted */
};

/* What userspace gets ahead of a commit's records, when events are on. */
struct gct_batch {
    __u32 serial, thread;
    __u32 depth; /* of the spans that are still open */
    __u8 keyed;
    __u8 is_long;               /* to the sampler */
    __u8 has_figures;           /* in place of records */
    __u32 open[GCT_PATH_SLOTS]; /* their names */
};

/* Sent when a pause ends, and so ahead of its record. */
struct gct_pause_figures {
    struct gct_batch batch;
    __u64 start;
    struct gct_figures figures;
};

#define GCT_EVENT_RING (2 << 20)
/* The batches of pauses that were sighted also go into a ring of their own, for the sampler. */
#define GCT_SIGHTED_RING (128 << 10)
