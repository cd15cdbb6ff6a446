/* A single-threaded event loop over descriptors and timers. */
#pragma once

#include "base/error.h"

/* The caller owns a watch and keeps it in place until loop_remove(). Zeroed, it is idle. */
struct watch {
    void (*ready)(void *context);
    void *context;
    int fd;
    bool active, timer;
};

struct loop {
    int epoll;
};

int loop_init(struct loop *loop, struct error *error);
void loop_release(struct loop *loop);

/* Calls ready() whenever the descriptor, which stays the caller's, is readable. */
int loop_add(struct loop *loop, struct watch *watch, int fd, void (*ready)(void *), void *context,
             struct error *error);
/* Calls ready() once in every period; with a period of 0, never. */
int loop_every(struct loop *loop, struct watch *watch, uint64_t period_ns, void (*ready)(void *),
               void *context, struct error *error);
/* Makes such a timer fire once, at this time on the monotonic clock, and then no more. */
void loop_fire_at(struct watch *timer, uint64_t ns);
/* Safe inside any callback, and on an idle watch. */
void loop_remove(struct loop *loop, struct watch *watch);

/* Runs at most one callback, waiting for it up to the timeout (-1: without limit). */
void loop_run_once(struct loop *loop, int timeout_ms);
