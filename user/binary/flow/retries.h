/* Keeps probes out of code that the CPU or the runtime may make a thread run again. */
#pragma once

#include "binary/flow/graph.h"

/* Marks each such instruction as unsafe. */
void retries_protect(struct code *code);
