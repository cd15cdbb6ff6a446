/* Resolves addresses that take several instructions to make, as a page and an offset in it. */
#pragma once

#include "binary/flow/graph.h"

/*
 * Describes each instruction that uses a register with a known address in it as if it had named
 * that address itself. The function's edges must be in place.
 */
void addresses_join(struct code *code);
