/* Closes links on other threads, because the kernel takes up to 0.1 s to close each. */
#pragma once

#include <pthread.h>

#include "base/arena.h"

struct closer {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    struct arena arena;
    VEC(int) waiting;
    unsigned workers;
};

void closer_init(struct closer *closer);
void closer_add(struct closer *closer, int fd);
/* Both return when all descriptors are closed. */
void closer_wait(struct closer *closer);
void closer_release(struct closer *closer);
