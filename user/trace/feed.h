/* A mode's ring buffer, and the state of each target that its records are about. */
#pragma once

#include "base/loop.h"
#include "trace/target.h"

/* Zeroed, it is closed. */
struct feed {
    struct arena arena;
    struct loop *loop;
    struct ring_buffer *ring;
    struct watch filling, ticks;
    VEC(struct feed_entry) entries;
};

/* Returns 0. */
typedef int feed_handler(void *context, void *record, size_t size);

/*
 * A program that spares its target the wake-ups needs a period, at which the ring is read anyway.
 */
int feed_open(struct feed *feed, struct loop *loop, int map, uint64_t period_ns,
              feed_handler *handler, void *context, struct error *error);
void feed_close(struct feed *feed);

void feed_add(struct feed *feed, const struct target *target, void *state);
/* NULL for the serial of a target that has been removed. */
void *feed_find(const struct feed *feed, uint32_t serial);
/*
 * Both return the state of a target that was added. The first handles the waiting records before.
 */
void *feed_catch_up(struct feed *feed, const struct target *target);
void *feed_remove(struct feed *feed, const struct target *target);
