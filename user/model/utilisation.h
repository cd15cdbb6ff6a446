/* Minimum mutator utilisation: the least share of any window of time that pauses leave free. */
#pragma once

#include "model/events.h"

struct stretch {
    uint64_t from_ns, until_ns;
};

struct utilisation {
    struct stretch covered;     /* in which every pause is known; it may be empty */
    VEC(struct stretch) paused; /* inside `covered`, ascending and apart */
};

/*
 * Takes the part of the traced stretch that the events cover. Time counts as paused while any
 * thread is in a pause. Distorted pauses are left out.
 */
struct utilisation utilisation_of(struct arena *arena, const struct events *events,
                                  struct stretch traced);
/* Exact, and linear in the pauses. The window is at least 1 ns and at most the covered stretch. */
double utilisation_minimum(const struct utilisation *utilisation, uint64_t window_ns);
