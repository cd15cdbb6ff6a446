/* Estimates what fills HotSpot's heap, from the objects in evenly spaced stretches of it. */
#pragma once

#include "runtimes/reader.h"

/* As the member of struct runtime. */
int hotspot_sample_heap(struct arena *arena, struct runtime_reader *reader, live_vec *types,
                        struct error *error);
