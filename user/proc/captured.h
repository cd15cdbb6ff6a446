#pragma once

#include <stddef.h>
#include <stdint.h>

#include "gctrace/modes/capture.h"

/* A thread at one moment, as a BPF program copied it. */
struct captured {
    uint64_t pc;
    uint64_t regs[GCT_GENERAL_REGS];
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
    const struct gct_pin *pins;
    size_t pin_count;
};

/* The result points into both. */
struct captured captured_from(const struct gct_capture *capture, const void *pages);
/* The word at an address of the stack; 0 beyond the copy. */
uint64_t captured_word(const struct captured *thread, uint64_t address);

/* A frame during a walk. */
struct frame_state {
    uint64_t pc;
    uint64_t regs[GCT_GENERAL_REGS];
};
