/* Estimates what fills V8's old generation, from the objects in a share of its pages. */
#pragma once

#include "runtimes/reader.h"

/* As the member of struct runtime. */
int v8_sample_heap(struct arena *arena, struct runtime_reader *reader, live_vec *types,
                   struct error *error);
