/* The bounds and stack frames of functions, from .eh_frame, which stripping leaves in place. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf/elffile.h"

/* A call's frame, as a register plus an offset. */
struct frame {
    uint8_t reg; /* GCT_REG_NONE if it is not known */
    int32_t offset;
};

struct frames {
    Dwarf_CFI *cfi;           /* NULL if there is none */
    VEC(struct range) ranges; /* ascending; one for each function, and for each cold part */
    u64_vec with_handlers;    /* the starts of the ranges that take part in handling exceptions */
};

void frames_init(struct frames *frames, struct arena *arena, const struct elf_file *file);
void frames_release(struct frames *frames);

bool frames_range(const struct frames *frames, uint64_t address, struct range *range);
/* The frame just before the instruction at the address runs. */
struct frame frames_at(const struct frames *frames, uint64_t address);
/* True if the function is known to have something of its own on the stack there. */
bool frames_is_set_up(const struct frames *frames, uint64_t address);
/* False if an exception is known to pass through the function without running any of its code. */
bool frames_may_catch(const struct frames *frames, uint64_t address);
