/*
 * Stacks and source lines of one process, from .eh_frame and DWARF: nothing needs frame pointers.
 * The mapped files are held open, so all of this still works after the process has exited. They are
 * parsed in a sandbox, and each answer is remembered.
 */
#pragma once

#include "proc/process.h"
#include "unwind/answers.h"

struct unwinder;

/* While the process lives, its mappings are read again for any address outside the known files. */
struct unwinder *unwinder_new(const struct process *process, const string_vec *debug_directories,
                              struct error *error);
void unwinder_free(struct unwinder *unwinder);

struct walk {
    size_t depth;
    bool is_complete;        /* it reached the outermost frame */
    struct frame_state last; /* otherwise, the frame that it could not leave */
};

/* Fills in an address in each frame's current instruction (a caller's call), innermost first. */
struct walk unwinder_walk(struct unwinder *unwinder, const struct captured *thread,
                          uint64_t *addresses, size_t most);

/* The frames at the address: at least one, and inlined ones first. The unwinder owns them. */
const frame_vec *unwinder_resolve(struct unwinder *unwinder, uint64_t address);
/* The name in the last of those frames, without the cost of reading lines. */
const char *unwinder_function(struct unwinder *unwinder, uint64_t address);
/* The type that the call at the address allocates, or NULL. */
const char *unwinder_allocated_type(struct unwinder *unwinder, uint64_t address);
/* Opens the file at the address now, in case the process is gone when the address is resolved. */
void unwinder_note(struct unwinder *unwinder, uint64_t address);
/* Asks about many addresses at once, which is quicker than one at a time. It sorts them. */
void unwinder_prepare(struct unwinder *unwinder, enum question question, u64_vec *addresses);

/* Adds a gap, under the option's name, for each file that the unwinder had to give up. */
void unwinder_report(const struct unwinder *unwinder, const char *option, struct arena *arena,
                     struct process_stats *stats);
