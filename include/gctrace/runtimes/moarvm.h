/* What --types knows of MoarVM, in the kernel and in userspace. */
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
