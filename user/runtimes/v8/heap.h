/* Estimates what fills V8's old generation, from the objects in a share of its pages. */
#pragma once

#include "proc/mappings.h"
#include "runtimes/v8/objects.h"

/* As sample_heap() of struct runtime. It looks for pages in `data`. */
int v8_count_heap(struct arena *arena, const struct v8 *v8, const mapping_vec *data,
                  live_vec *types, struct error *error);
