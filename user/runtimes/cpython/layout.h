/* Where a CPython keeps what --stacks and --types read. */
#pragma once

#include "runtimes/interpreter.h"

enum cpython_clue {
    CPYTHON_RUNTIME,
    CPYTHON_VERSION,
    CPYTHON_CODE_TYPE,
    CPYTHON_TEXT_TYPE,
    CPYTHON_BYTES_TYPE,
    CPYTHON_MAIN_INTERPRETER,
    CPYTHON_GIL_HOLDER,
    CPYTHON_SINCE_3_8,
    CPYTHON_SINCE_3_10,
    CPYTHON_FINALIZING,
    CPYTHON_FINALIZING_UNTIL_3_12,
    CPYTHON_CLUES,
};

extern const char *const cpython_clue_names[CPYTHON_CLUES + 1];

/* Offsets in bytes. */
struct cpython_layout {
    unsigned minor; /* of the version; 3.8 is given as 9, whose layout it has */
    bool free_threaded;
    uint64_t code_type, text_type, bytes_type; /* addresses */

    uint64_t first_thread;           /* in an interpreter; 0 where the GIL's holder is known */
    uint64_t next_thread, thread_id; /* in a thread */
    uint64_t c_frame;                /* in a thread; 0 where that has the current frame itself */
    uint64_t current_frame;
    uint64_t caller, code, position, owner, code_copy;                 /* in a frame */
    uint64_t file, name, lines, first_line, bytecode, bytecode_copies; /* in code */
    uint64_t first_traceable;                                          /* likewise; or 0 */
    uint64_t type;                                                     /* in any object */
    uint64_t bytes_size, bytes_data;
    uint64_t text_length, text_state, ascii_data, wide_data;
    unsigned state_shift; /* to the bits for a text's kind, compactness and being ASCII */
};

/* Fails for a version that is not known. */
int cpython_layout(const struct interpreted *process, struct cpython_layout *layout,
                   struct error *error);
