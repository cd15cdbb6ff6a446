/*
 * Stacks and source lines of one process, from .eh_frame and DWARF: nothing needs frame pointers.
 * The mapped files are held open, so all of this still works after the process has exited. They are
 * parsed in a sandbox, and each answer is remembered.
 */
#pragma once

#include "proc/process.h"
#include "unwind/answers.h"

struct unwinder;

/*
 * While the process lives, an address outside the known files makes it look at the mappings again.
 */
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

/*
 * The frames at the address: inlined ones first, and always at least one. The unwinder owns them.
 */
const frame_vec *unwinder_resolve(struct unwinder *unwinder, uint64_t address);
/* The name in the last of those frames, without the cost of reading lines. */
const char *unwinder_function(struct unwinder *unwinder, uint64_t address);
/* Gets hold of the file at the address now, for a caller that will ask about it only later. */
void unwinder_note(struct unwinder *unwinder, uint64_t address);
/* Asks about many addresses at once, which is quicker than one at a time. It sorts them. */
void unwinder_prepare(struct unwinder *unwinder, enum question question, u64_vec *addresses);

/* Lists each file that was given up as missing, under the option's name. */
void unwinder_report(const struct unwinder *unwinder, const char *option, struct arena *arena,
                     struct process_stats *stats);
