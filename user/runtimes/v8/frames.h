/* JavaScript's frames, from a copy of a thread's stack and the functions that were pinned in it. */
#pragma once

#include "runtimes/v8/objects.h"

/* As the member of struct runtime. */
void v8_read_frames(struct arena *arena, struct runtime_reader *reader,
                    const struct captured *thread, struct frame_state from, frame_vec *frames);
