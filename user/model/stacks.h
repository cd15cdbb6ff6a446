/* The stacks of --stacks, as a whole. */
#pragma once

#include "model/snapshot.h"

extern const char native_language[];

bool frame_is_script(const struct source_frame *frame);
int frames_order(const frame_vec *a, const frame_vec *b);
/* Adds up those with the same frames and reason, and puts the heaviest first. */
void stacks_merge(stack_vec *stacks);
/* The same stacks by their script's frames alone. One without any keeps its native ones. */
stack_vec stacks_by_script(struct arena *arena, const stack_vec *stacks);
