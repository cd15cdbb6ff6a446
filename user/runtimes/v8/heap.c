#include "runtimes/v8/heap.h"
int v8_sample_heap(struct arena *arena, struct runtime_reader *reader, live_vec *types,
                   struct error *error)
{(void)arena;(void)reader;(void)types;return fail(error,"x");}
