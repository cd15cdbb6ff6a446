/* What a function does with its stack frame. */
#pragma once

#include "binary/flow/graph.h"

/* The distance from the stack pointer up to the frame's address. False if paths disagree on it. */
bool stack_depth_at(const struct code *code, const struct node *node, int32_t *depth);
/* False if no exception and no longjmp can come back into a call of the function. */
bool stack_may_resume(const struct code *code);
