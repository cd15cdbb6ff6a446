#pragma once

#include <stddef.h>
#include <stdint.h>

#include "gctrace/ops.h"

/* A thread at one moment, as a BPF program copied it. */
struct captured {
    uint64_t pc;
    uint64_t regs[GCT_GENERAL_REGS];
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
};

/* A frame during a walk. */
struct frame_state {
    uint64_t pc;
    uint64_t regs[GCT_GENERAL_REGS];
};
