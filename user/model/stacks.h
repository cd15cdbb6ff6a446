/* The stacks of --stacks, as a whole. */
#pragma once

#include "model/snapshot.h"

extern const char native_language[];

bool frame_is_script(const struct source_frame *frame);
int frames_order(const frame_vec *a, const frame_vec *b);
/* Adds up the stacks with the same frames and reason, and puts the heaviest first. */
void stacks_merge(stack_vec *stacks);
/* Regroups the stacks by their script frames alone. A stack with none keeps its native frames. */
stack_vec stacks_by_script(struct arena *arena, const stack_vec *stacks);
