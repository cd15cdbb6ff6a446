/* How to get from a frame to its caller's: one row of call frame information, ready to apply. */
#pragma once

#include <stdbool.h>

#include "proc/captured.h"

/* The bases of a place that are no register. */
#define BASE_FRAME GCT_GENERAL_REGS
#define BASE_UNKNOWN (GCT_GENERAL_REGS + 1)

/* A register, or the frame's address, plus an offset; or the word that is stored there. */
struct place {
    int32_t offset;
    uint8_t base;
    uint8_t of; /* the register that it restores */
    bool load;
};

enum frame_kind {
    FRAME_UNKNOWN,
    FRAME_CALLED,
    FRAME_INTERRUPTED,
    FRAME_OUTERMOST,
};

struct frame_rule {
    enum frame_kind kind;
    struct place frame, return_address;
    uint8_t saved_count;
    struct place saved[GCT_GENERAL_REGS];
};

/* For code that is known to keep a frame pointer. */
struct frame_rule rule_of_frame_pointer(void);
/* Turns a frame into its caller's. False if the copy of the stack does not reach that far. */
bool rule_apply(const struct frame_rule *rule, const struct captured *thread,
                struct frame_state *callee);
