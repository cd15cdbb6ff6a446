/* The part of --types that counts a running process's objects, now and then, on a thread. */
#pragma once

#include "modes/mode.h"
#include "runtimes/reader.h"

struct live_count {
    bool is_on;                    /* its runtime can count */
    uint64_t code;                 /* an address that can be read for as long as the program runs */
    struct runtime_reader *reader; /* while a walk is under way, only that may use it */
    const struct mode_target *target;
    struct arena arena; /* of the types */
    live_vec types;
    struct arena first_arena;
    live_vec first;              /* of the first count, by name */
    uint64_t counted_at, due_at; /* counted_at is 0 until a walk has completed */
    uint64_t took_ns;            /* by the latest complete walk */
    struct error failure;
    struct live_walk *walk; /* under way, or NULL */
};

void live_begin(struct live_count *live, const struct mode_start *start);
void live_tick(struct live_count *live);
/* Waits a moment for a long pause to end. Without the probes, its end could not be seen. */
void live_wind_down(const struct live_count *live);
/* Adds the latest whole count to the rows. At the end of a trace, it tries for a fresh one. */
void live_collect(struct live_count *live, struct arena *arena, struct process_stats *stats);
void live_end(struct live_count *live);
