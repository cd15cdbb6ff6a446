/* The stacks of --stacks, as a whole. */
#pragma once

#include "model/snapshot.h"

extern const char native_language[];

bool frame_is_script(const struct source_frame *frame);
/* Adds up those with the same frames and thread, and puts the longest first. */
void triggers_merge(trigger_vec *triggers);
/* The same stacks by their script's frames alone. One without any keeps its native ones. */
trigger_vec triggers_by_script(struct arena *arena, const trigger_vec *triggers);
