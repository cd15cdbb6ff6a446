/* Where a CPython keeps its data, and the readers of that. */
#pragma once

#include "runtimes/script.h"

#define MAIN_INTERPRETER "PyInterpreterState_Main"
#define GIL_HOLDER "_PyThreadState_UncheckedGet"
#define FINALIZING "Py_IsFinalizing"
#define FINALIZING_UNTIL_3_12 "_Py_IsFinalizing"

#define GENERATIONS 3
#define GENERATION_SIZE                                                      \
    UINT64_C(24) /* of its list's head and two counts, and of its statistics \
                  */

/* Offsets in bytes. */
struct cpython_layout {
    unsigned minor; /* of the version; 3.8 is given as 9, whose layout it has */
    bool free_threaded;
    uint64_t code_type, text_type, bytes_type; /* addresses */

    uint64_t first_thread;           /* in an interpreter; 0 where the GIL's holder is known */
    uint64_t next_thread, thread_id; /* in a thread */
    uint64_t c_frame;                /* in a thread; 0 where that has the current frame itself */
    uint64_t current_frame;
    uint64_t collector, collecting; /* in an interpreter, and in that; 0 before 3.13 */
    uint64_t caller, code, position, owner, code_copy;                 /* in a frame */
    uint64_t file, name, lines, first_line, bytecode, bytecode_copies; /* in code */
    uint64_t first_traceable;                                          /* likewise; or 0 */
    uint64_t type;                                                     /* in any object */
    uint64_t bytes_size, bytes_data;
    uint64_t text_length, text_state, ascii_data, wide_data;
    unsigned state_shift; /* to the bits for a text's kind, compactness and being ASCII */
};

/* Fails for a version that is not known. */
int cpython_layout(const struct runtime_process *process, struct cpython_layout *layout,
                   struct error *error);

/* The address of the main interpreter's statistics for each generation; 0 if there are none yet. */
uint64_t cpython_statistics(const struct runtime_process *process,
                            const struct cpython_layout *layout);

/* The members of its struct runtime: two from frames.c, and one from census.c. */
const void *cpython_write_recipe(struct arena *arena, const struct runtime_process *process,
                                 struct gct_recipe *recipe, struct error *error);
enum frame_reading cpython_read_frame(struct arena *arena, const void *known,
                                      const struct fetched *values, struct source_frame *frame);
int cpython_count_live(struct arena *arena, const struct runtime_process *process,
                       const _Atomic bool *give_up, live_vec *types, struct error *error);
