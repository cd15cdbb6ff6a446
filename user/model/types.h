/* The rows of types, as a whole. */
#pragma once

#include "model/snapshot.h"

struct type_ranking {
    tally_vec rows; /* the most numerous first, without those that have none */
    uint64_t total;
};

/* Joins what --alloc and --types have found of one type, and puts the largest first. */
void types_merge(struct mode_rows *modes);
/* The types that have bytes in the heap or, if not `is_live`, were allocated; the largest first. */
type_vec types_by_bytes(struct arena *arena, const struct process_stats *process, bool is_live);
uint64_t types_live_bytes(const type_vec *types);
/* Whether the rows count what collections have promoted and freed. */
bool types_have_fates(const struct process_stats *process);

/* For a collector of cycles, which has garbage and live objects. */
bool types_have_garbage(const struct process_stats *process);
struct type_ranking types_by_garbage(struct arena *arena, const struct process_stats *process);
struct type_ranking types_by_live(struct arena *arena, const struct process_stats *process);
