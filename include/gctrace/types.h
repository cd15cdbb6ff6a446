/* What bpf/types.bpf.c and userspace share for --types. */
#pragma once

#include <linux/types.h>

/* MoarVM's layout. user/runtimes/moarvm/layout.c checks it against the code of each target. */
#define MOAR_FROMSPACE_OFFSET 32   /* in MVMThreadContext */
#define MOAR_DEBUG_NAME_OFFSET 152 /* in MVMSTable */

/* MVMObject. Other collectables have something else in place of the last field. */
struct moar_object {
    __u64 forwarder;
    __u32 owner;
    __u8 flags1, flags2;
    __u16 size;
    __u64 stable;
};

enum moar_flags1 {
    MOAR_TYPE_OBJECT = 1,
    MOAR_STABLE = 2,
    MOAR_FRAME = 4,
};

enum moar_flags2 {
    MOAR_NURSERY_SEEN = 1,
    MOAR_SECOND_GEN = 2,
    MOAR_FORWARDER_VALID = 16,
};

#define GCT_TYPE_NAME_SIZE 124

/* A type is known by its name, because its STable moves, and dies with the target. */
struct gct_type_key {
    __u32 serial;
    char name[GCT_TYPE_NAME_SIZE]; /* padded with NULs; empty if the type has none */
};

struct gct_type_counts {
    __u64 promoted, promoted_bytes, freed_young, freed_aged, freed_old;
};
