/*
 * How a compiler's code differs from C's. Analysis tests a trait, never which language a file is
 * in. runtimes/runtime.h says which traits a file has.
 */
#pragma once

#include "arch/arch.h"
#include "base/frame.h"
#include "binary/elf/symbols.h"

struct binary;

/* What lies beyond a function's frame. */
enum stack_edge {
    STACK_CONTINUES,
    STACK_ENDS,
    STACK_SWITCHES, /* its caller is on another stack */
};

struct traits {
    const struct convention *(*convention)(void);
    /*
     * Each function first checks for stack space. If there is too little, the stack is moved and
     * the function restarts. So its entry can run twice, and its frame does not identify a call.
     */
    bool stack_moves;
    bool hides_callers;          /* tables hold functions in a form that no search finds */
    bool no_computed_tail_calls; /* so a computed jump stays in its function */
    bool keeps_frame_pointer;

    /* Each of these can be NULL. */
    bool (*read_stripped_symbols)(struct arena *arena, const struct elf_file *file,
                                  struct symbol_table *table);
    bool (*never_returns)(const char *function); /* although its code seems to */
    enum stack_edge (*stack_edge)(const char *function);
    const char *(*language_of)(const char *function); /* NULL for the runtime's own, and for C */
    /* The frames at an address without DWARF, inlined ones first; the last needs no name. */
    frame_vec (*read_frames)(struct arena *arena, struct binary *binary, uint64_t address);
    /* The type that the call around the address allocates, or NULL. */
    const char *(*allocated_type)(struct arena *arena, struct binary *binary, uint64_t address);
};

/* The traits of C, and of every language that follows the platform's conventions. */
extern const struct traits c_traits;
