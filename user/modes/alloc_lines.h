/* Adds up one process's allocations by the line of the user's own source that made them. */
#pragma once

#include "gctrace/modes/alloc.h"
#include "unwind/unwinder.h"

struct alloc_lines;

/* Takes the unwinder over. */
struct alloc_lines *alloc_lines_new(struct unwinder *unwinder);
void alloc_lines_free(struct alloc_lines *lines);

void alloc_lines_add(struct alloc_lines *lines, const struct gct_alloc_event *event);
/* Copies the rows into the process's allocations, largest first, and lists files given up. */
void alloc_lines_collect(const struct alloc_lines *lines, struct arena *arena,
                         struct process_stats *stats);
