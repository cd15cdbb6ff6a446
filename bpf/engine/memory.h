/* Reading the target's memory, which the span engine's host does for it. See host.h. */
#pragma once

#include "engine/thread.h"

GCT_INLINE bool gct_host_read(__u64 address, __u32 size, __u64 *value);
