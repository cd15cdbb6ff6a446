/* The cycles of a function's control flow. */
#pragma once

#include "binary/flow/graph.h"

/*
 * Returns a number for each node: the same for nodes on a common cycle, and 0 outside every cycle.
 * Edges into nodes whose entry in `cut` is true are left out; cut may be NULL.
 */
uint32_t *loops_find(struct arena *arena, const struct code *code, const bool *cut);
