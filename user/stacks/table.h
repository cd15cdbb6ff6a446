/* Takes the stacks of one process, and keeps each distinct one once, with a count and a weight. */
#pragma once

#include "runtimes/runtime.h"

struct stack_table;

/* Whoever takes a stack adds to these, in a unit of its own choice such as nanoseconds. */
struct stack_total {
    uint64_t count, weight;
};

/* The runtime's memory need not be open. */
struct stack_table *stack_table_new(const struct process *process, struct runtime_process runtime,
                                    const string_vec *debug_directories, struct error *error);
void stack_table_free(struct stack_table *table);

/*
 * Unwinds the thread, and gives the total of the stacks that are equal and have the same reason.
 * `script` has the frames of its script, if any. The reason may be NULL. Both are copied.
 */
struct stack_total *stack_table_take(struct stack_table *table, const struct captured *thread,
                                     frame_vec script, const char *reason);

/* Names the frames of each stack with a count. The rows have the weight and the reason. */
stack_vec stack_table_rows(const struct stack_table *table, struct arena *arena, bool with_script);

/* Lists the files whose frames could not be named, as gaps of the option. */
void stack_table_report(const struct stack_table *table, const char *option, struct arena *arena,
                        struct process_stats *stats);
