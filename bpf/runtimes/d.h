/* The size classes of D's collector. */
#pragma once

#include "engine/thread.h"

GCT_INLINE __u64 d_bin_size(__u64 requested)
{
    static const __u16 bins[] = {16,  32,  48,  64,  96,   128,  176,
                                 256, 368, 512, 816, 1024, 1360, 2048};
    for (__u32 i = 0; i < sizeof(bins) / sizeof(*bins); i++)
        if (requested <= bins[i])
            return bins[i];
    return requested;
}
