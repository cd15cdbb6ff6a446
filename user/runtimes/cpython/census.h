/* Counts the objects that CPython's collector tracks, by walking its lists while they change. */
#pragma once

#include "runtimes/interpreter.h"

#define CENSUS_MAX_OBJECTS 30000000 /* in one generation */

int cpython_count_live(struct arena *arena, const struct interpreted *process,
                       const _Atomic bool *give_up, live_vec *types, struct error *error);
