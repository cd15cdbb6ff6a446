/*
 * How the code of a compiler differs from C's. Whoever analyses code asks for a trait, and never
 * which language it is. runtimes/runtime.h says which traits a file has.
 */
#pragma once

#include "arch/arch.h"
#include "binary/elf/symbols.h"

/* What lies beyond a function's frame. */
enum stack_edge {
    STACK_CONTINUES,
    STACK_ENDS,
    STACK_SWITCHES, /* its caller is on another stack */
};

struct traits {
    const struct convention *(*convention)(void);
    /*
     * A function starts with a check for room. Without room, the stack is copied elsewhere and the
     * function starts again. So its entry can run twice, and its frame does not identify a call.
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
    /* Without DWARF. The source's name is a string in the file. */
    bool (*read_line)(const struct elf_file *file, uint64_t address, const char **source,
                      uint32_t *line);
};

/* Those of C, and of every language that follows the platform's conventions. */
extern const struct traits c_traits;
