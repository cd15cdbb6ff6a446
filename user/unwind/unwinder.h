/*
 * Stacks and source lines of one process, from .eh_frame and DWARF: nothing needs frame pointers.
 * The mapped files are held open, so all of this still works after the process has exited.
 */
#pragma once

#include "gctrace/ops.h"
#include "model/snapshot.h"
#include "proc/process.h"

/* A thread at one moment, as a BPF program copied it. */
struct captured {
    uint64_t pc;
    uint64_t regs[GCT_GENERAL_REGS];
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_size;
};

struct unwinder;

/*
 * While the process lives, an address outside the known files makes it look at the mappings again.
 */
struct unwinder *unwinder_new(const struct process *process, const string_vec *debug_directories,
                              struct error *error);
void unwinder_free(struct unwinder *unwinder);

/*
 * Fills in an address within each frame's current instruction (so a caller's is in its call),
 * innermost first, and returns how many. *complete says whether it reached the outermost frame.
 */
size_t unwinder_walk(struct unwinder *unwinder, const struct captured *thread, uint64_t *addresses,
                     size_t most, bool *complete);

/*
 * The frames at the address: inlined ones first, and always at least one. The unwinder owns them.
 */
const frame_vec *unwinder_resolve(struct unwinder *unwinder, uint64_t address);
/* The name in the last of those frames, without the cost of reading lines. */
const char *unwinder_function(struct unwinder *unwinder, uint64_t address);
/* Gets hold of the file at the address now, for a caller that will ask about it only later. */
void unwinder_note(struct unwinder *unwinder, uint64_t address);
