/*
 * Takes the stacks of one process, and keeps each distinct one once, with a count and a weight. As
 * the table fills, new stacks keep fewer of their frames, and at last they are added up as one.
 */
#pragma once

#include "runtimes/reader.h"

struct stack_table;

/* Whoever takes a stack adds to these, in a unit of its own choice such as nanoseconds. */
struct stack_total {
    uint64_t count, weight;
    void *extra; /* likewise its own */
};

enum stack_use {
    STACKS_OF_PAUSES,
    STACKS_OF_ALLOCATIONS, /* they start at the program's own code, and the reason is a type */
};

/* The reader must outlive the table. Refresh it before taking a stack. */
struct stack_table *stack_table_new(const struct process *process, struct runtime_reader *reader,
                                    enum stack_use use, const string_vec *debug_directories,
                                    struct error *error);
void stack_table_free(struct stack_table *table);

/*
 * Unwinds the thread, and gives the total of the stacks that are equal and have the same reason.
 * `script` has the frames of its script, if any. The reason may be NULL. Both are copied.
 */
struct stack_total *stack_table_take(struct stack_table *table, const struct captured *thread,
                                     frame_vec script, const char *reason);
/* The same for a stack that a runtime has unwound, with an address for each inlined frame too. */
struct stack_total *stack_table_take_calls(struct stack_table *table, const u64_vec *calls);

/* Makes the next function quicker for many stacks. */
void stack_table_prepare(const struct stack_table *table);
/* Names a stack's frames. The row has its count, weight and reason. */
struct stack_stats stack_table_row(const struct stack_table *table, struct arena *arena,
                                   const struct stack_total *total, bool with_script);
/* The rows of all stacks that have a count. */
stack_vec stack_table_rows(const struct stack_table *table, struct arena *arena, bool with_script);

/* Lists the files whose frames could not be named, as gaps of the option. */
void stack_table_report(const struct stack_table *table, const char *option, struct arena *arena,
                        struct process_stats *stats);
