/* Keeps probes out of the code between a load-exclusive and its store. */
#pragma once

#include "binary/flow/graph.h"

/*
 * The kernel accepts a probe there, but each hit makes the store fail, and the target then tries
 * again for ever. This marks every instruction on a path from the one to the other as unsafe.
 */
void exclusives_protect(struct code *code);
