/* The part of --alloc that gets samples from an allocator's slow path, with their whole stacks. */
#pragma once

#include "gctrace/modes/alloc.h"
#include "modes/alloc_estimate.h"
#include "stacks/table.h"

/* Set the first three, which must outlive it, and zero the rest. */
struct alloc_samples {
    struct alloc_estimate *estimate;
    struct runtime_reader *reader;
    struct stack_table *table;
    struct arena arena;
    VEC(struct sampled_site *) sites;
    struct memo latest; /* the site of each series' last sample */
};

/* The reader must have been refreshed. */
void alloc_samples_take(struct alloc_samples *samples, const struct gct_alloc_sample *sample);
void alloc_samples_collect(struct alloc_samples *samples, struct arena *arena,
                           allocation_vec *rows);

/* An estimated row for a stack whose reason is its type. */
struct allocation allocation_of_stack(const struct stack_stats *stack, double count, double bytes,
                                      uint64_t samples);
