/* Java's frames, from a copy of a thread's stack and the code that HotSpot has made. */
#pragma once

#include "runtimes/hotspot/structs.h"

/* As the member of struct runtime. */
void hotspot_read_frames(struct arena *arena, struct runtime_reader *reader,
                         const struct captured *thread, struct frame_state from, frame_vec *frames);
