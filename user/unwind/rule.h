/* How to get from a frame to its caller's: one row of call frame information, ready to apply. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/unwinder.h"

/* A register, or the frame's address, plus an offset; or the word that is stored there. */
struct place {
    int32_t offset;
    uint8_t base;
    uint8_t of; /* the register that it restores */
    bool load;
};

struct frame_rule {
    enum {
        FRAME_UNKNOWN,
        FRAME_CALLED,
        FRAME_INTERRUPTED,
        FRAME_OUTERMOST
    } kind;
    struct place frame, return_address;
    uint8_t saved_count;
    struct place saved[GCT_GENERAL_REGS];
};

/* A frame during a walk. */
struct cursor {
    uint64_t pc;
    uint64_t regs[GCT_GENERAL_REGS];
};

/* The address is a link-time one. The CFI may be NULL. */
struct frame_rule rule_read(Dwarf_CFI *cfi, uint64_t address);
/* For code that is known to keep a frame pointer. */
struct frame_rule rule_of_frame_pointer(void);
/* Moves the cursor to the caller. False if the copy of the stack does not reach that far. */
bool rule_apply(const struct frame_rule *rule, const struct captured *thread,
                struct cursor *cursor);
