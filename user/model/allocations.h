/* The rows of --alloc, as a whole. */
#pragma once

#include "model/snapshot.h"

static inline uint64_t allocation_bytes(const struct allocation *row)
{
    return row->allocated_bytes + row->grown_bytes;
}

uint64_t allocations_total(const allocation_vec *rows);
/* Adds up the rows with the same line, type and frames, and puts the largest first. */
void allocations_merge(allocation_vec *rows);
/* A row for each line and type, the largest first. It has the frames of its largest stack. */
allocation_vec allocations_by_line(struct arena *arena, const allocation_vec *rows);
/* Gives each type the bytes of the allocations that have it. */
void allocations_add_types(struct arena *arena, struct mode_rows *modes);
