/* Where each of HotSpot's collectors keeps the objects that have survived a collection. */
#pragma once

#include "runtimes/hotspot/structs.h"

/* Objects lie side by side in it. */
struct heap_space {
    struct range range;
    bool is_one_object; /* that may go on beyond the range */
};

typedef VEC(struct heap_space) space_vec;

/* Fails for a collector that moves objects while the program runs, or leaves holes among them. */
int hotspot_spaces(struct arena *arena, const struct hotspot *jvm, space_vec *spaces,
                   struct error *error);
