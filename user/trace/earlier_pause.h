/*
 * A pause that was under way when gctrace attached. No probe saw it begin, so it shows only by its
 * end or, for as long as it has none, by a thread's stack.
 */
#pragma once

#include "model/histogram.h"
#include "proc/process.h"

struct target;

/* Zeroed, there can have been none. */
struct earlier_pause {
    bool is_possible; /* the process was not held while it was probed */
    unsigned looks_left;
    uint64_t look_at; /* the earliest time for the next look */
    int thread;       /* whose stack showed it; or 0 */
};

struct earlier_pause earlier_pause_possible(void);
/*
 * Looks at the stacks, if that is still called for. Unwinding one takes a sandbox and some
 * milliseconds, so nothing is done unless *may_unwind is set, and unwinding clears that.
 */
void earlier_pause_look(struct target *target, const struct process *process, uint64_t now,
                        bool *may_unwind);
bool earlier_pause_is_open(const struct target *target);
/* Its part in the trace, once it has ended; until then no span. */
struct histogram earlier_pause_ended(struct arena *arena, const struct target *target);
