/* Follows the samples that a runtime takes of its own allocations, for --alloc and --types. */
#pragma once

#include "stacks/table.h"

/* One stack. */
struct followed_sample {
    const struct stack_total *stack;
    struct own_sample first, latest; /* the first is zeroed unless it is older than `since` */
};

/* Set the first two, which must outlive it, and zero the rest. */
struct own_samples {
    struct runtime_reader *reader;
    struct stack_table *table;
    struct arena arena;
    struct memo by_id;
    VEC(struct followed_sample *) all;
    uint64_t since; /* when samples were first found, which proves that it takes them; or 0 */
    uint64_t due_at;
    bool is_on;
    struct error failure; /* why it is not */
};

/* Reads them if that is due, or for the last time. The reader must have been refreshed. */
void own_samples_read(struct own_samples *own, bool is_last);
