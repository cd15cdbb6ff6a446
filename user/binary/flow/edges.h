/* Where control can go from each instruction of a function. */
#pragma once

#include "binary/flow/graph.h"

/* Takes a function whose nodes and entry are set, and fills in its edges and loops. */
int edges_connect(struct code *code, struct error *error);
