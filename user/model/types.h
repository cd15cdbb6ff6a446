/* The rows of --types for a collector of cycles, which has garbage and live objects. */
#pragma once

#include "model/snapshot.h"

struct type_ranking {
    tally_vec rows; /* the most numerous first, without those that have none */
    uint64_t total;
};

bool types_have_garbage(const struct process_stats *process);
struct type_ranking types_by_garbage(struct arena *arena, const struct process_stats *process);
struct type_ranking types_by_live(struct arena *arena, const struct process_stats *process);
