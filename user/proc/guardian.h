/* A small process that outlives gctrace, to finish what a `kill -9` would leave undone. */
#pragma once

#include "base/error.h"

/* Zeroed, there is none. */
struct guardian {
    int pid;
    int channel;
};

/*
 * If this process dies before guardian_dismiss(), a copy of it as it is now calls rescue(). The
 * copy has the shared memory and no descriptors, so it keeps no probe alive.
 */
int guardian_start(struct guardian *guardian, void (*rescue)(void *context), void *context,
                   struct error *error);
void guardian_dismiss(struct guardian *guardian);
