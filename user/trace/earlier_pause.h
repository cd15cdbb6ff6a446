/*
 * A pause that was under way when gctrace attached. No probe saw it begin, so it shows only by its
 * end or, for as long as it has none, by a thread's stack.
 */
#pragma once

#include "model/histogram.h"
#include "proc/process.h"

struct target;

/* A zeroed struct means that no pause can have been under way. */
struct earlier_pause {
    bool is_possible; /* the process was not held while it was probed */
    unsigned looks_left;
    uint64_t look_at; /* the earliest time for the next look */
    int thread;       /* whose stack showed it; or 0 */
};

struct earlier_pause earlier_pause_possible(void);
/*
 * Looks for the pause in the threads' stacks, if a look is due. Unwinding takes a sandbox and some
 * milliseconds, so nothing is done unless *may_unwind is set, and unwinding clears it.
 */
void earlier_pause_look(struct target *target, const struct process *process, uint64_t now,
                        bool *may_unwind);
bool earlier_pause_is_open(const struct target *target);
/* One span for the part of the pause that lies in the trace. Empty until the pause has ended. */
struct histogram earlier_pause_ended(struct arena *arena, const struct target *target);
