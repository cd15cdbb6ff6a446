/* The part of --alloc that sees each allocation, and adds them up by the user's own source line. */
#pragma once

#include "gctrace/modes/alloc.h"
#include "modes/alloc_estimate.h"

struct alloc_lines;

/* The estimate must outlive the result. */
struct alloc_lines *alloc_lines_new(const struct mode_start *start, struct alloc_estimate *estimate,
                                    struct error *error);
void alloc_lines_free(struct alloc_lines *lines);

void alloc_lines_take(struct alloc_lines *lines, const struct gct_alloc_event *event);
void alloc_lines_collect(const struct alloc_lines *lines, struct arena *arena,
                         struct process_stats *stats);
