/*
 * Keeps the process of a notice waiting while its new code is probed. Neither it nor its parent
 * gets a signal, and it never waits beyond a limit, whatever the event loop is doing.
 */
#pragma once

#include "kernel/engine.h"

#define HOLD_LIMIT_VARIABLE "GCTRACE_MAX_HOLD"
#define HOLDER_THREAD_NAME "gctrace-holder"

struct holder;

/* The longest that a hold may last: the value of that variable, or 4 s. */
uint64_t hold_limit_ns(void);

/* The engine must outlive the holder. Until holder_free(), Ctrl-Z first lets all targets go. */
struct holder *holder_open(struct engine *engine, struct error *error);
/* Lets go of every thread that it still holds. */
void holder_free(struct holder *holder);

/* Waits for the notice's thread to stop. True if it stopped where it sent the notice. */
bool holder_await(struct holder *holder, const struct gct_notice *notice);
/* Whether a thread for which holder_await() returned true is still being held. */
bool holder_has(struct holder *holder, const struct gct_notice *notice);
/* Call it once for every notice. The holder may be NULL. */
void holder_release(struct holder *holder, const struct gct_notice *notice);
