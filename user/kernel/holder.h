/*
 * Keeps the process of a notice waiting while its new code is probed. Neither it nor its parent
 * gets a signal, and it never waits beyond a limit, whatever the event loop is doing.
 */
#pragma once

#include "kernel/engine.h"

#define HOLD_LIMIT_VARIABLE "GCTRACE_MAX_HOLD"
#define HOLDER_THREAD_NAME "gctrace-holder"

struct holder;

/* What that variable says, or 4 s. */
uint64_t hold_limit_ns(void);

/* The engine must outlive it. Until it is freed, it handles Ctrl-Z. */
struct holder *holder_open(struct engine *engine, struct error *error);
/* Lets go of every thread that it still holds. */
void holder_free(struct holder *holder);

/* Waits for the notice's thread to stop, and says whether it has got no further than the notice. */
bool holder_await(struct holder *holder, const struct gct_notice *notice);
/* After that has succeeded: whether the thread is still waiting. */
bool holder_has(struct holder *holder, const struct gct_notice *notice);
/* Call it once for every notice. The holder may be NULL. */
void holder_release(struct holder *holder, const struct gct_notice *notice);
