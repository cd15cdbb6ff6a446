/* What the tables of allocations and of the heap say, in every format. */
#pragma once

#include "model/snapshot.h"

/* Whether the rows have stacks and types, as a sampled runtime's do. */
bool allocations_are_sampled(const struct process_stats *process);
/* The first frame beyond a standard library's, unless the row's own line is that; else NULL. */
const struct source_frame *allocation_caller(const struct allocation *row);
/* Printable, and with a "~" if it is an estimate. */
const char *words_bytes(struct arena *arena, uint64_t bytes, bool is_estimated);
const char *words_type(struct arena *arena, const char *type);

/* These are sentences. The first is NULL if no allocation is estimated. */
const char *words_allocation_basis(struct arena *arena, const struct process_stats *process);
const char *words_heap_basis(const struct type_stats *first);
/* Empty if the growth is too small to be more than chance. */
const char *words_growth(struct arena *arena, const struct type_stats *type, uint64_t heap_bytes);
