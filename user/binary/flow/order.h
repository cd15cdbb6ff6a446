/* The order in which a function runs its parts, which in optimised code is not that in memory. */
#pragma once

#include "binary/flow/graph.h"

#define ORDER_MAX_GROUPS 64

/*
 * Each node is in the group that group_of gives, from 1, or in none. Sets ranks[group] to 1 plus
 * the longest run of other groups that can come before it. Copies on exclusive paths share a rank.
 */
void order_rank(const struct code *code, const uint8_t *group_of, unsigned ranks[ORDER_MAX_GROUPS]);

/* Flags the nodes in `from`, and all that can run after them (forward) or before them. */
bool *order_reached(struct arena *arena, const struct code *code, const node_vec *from,
                    bool is_forward);

/* The nodes that the entry leads to, nearest first. */
node_vec order_from_entry(struct arena *arena, const struct code *code);
