/* From a place in V8's code to a line of a script. */
#pragma once

#include "runtimes/v8/objects.h"

/* A place in a script, in the packed form of V8's tables; 0 if it is not known. */
struct v8_position {
    uint64_t packed;
    uint64_t code_offset; /* of its entry in the table */
};

/* The last entry at or before an offset in the code or, with `is_next`, the first at or after it.
 */
struct v8_position v8_position_at(const struct v8 *v8, uint64_t table, uint64_t offset,
                                  bool is_next);
/* The number of the inlined call that the position is in, from 1; or 0. */
uint64_t v8_position_inlining(uint64_t packed);

/* The frame at a position of a function. It has no function if `shared` is not one's shared part.
 */
struct source_frame v8_frame_at(struct arena *arena, struct v8 *v8, uint64_t shared,
                                uint64_t packed);
