/*
 * Whether gctrace has been asked to end, for any code that waits.
 *
 * Ctrl-C ends the trace, and the report then takes as long as it needs. SIGTERM, SIGHUP and a
 * second Ctrl-C are urgent: gctrace must be gone in 2 s, so each kind of wait gets a part of that
 * time.
 */
#pragma once

#include "base/units.h"

/* How often code that waits should check for a request to stop. */
#define STOP_POLL_MS 50
/* Time allowed after an urgent signal: to finish the report's contents, and to deliver it. */
#define STOP_WORK_NS (800 * NS_PER_MS)
#define STOP_DELIVERY_NS (1400 * NS_PER_MS)

/* All three can be called from any thread. */
void stop_request(int signal_number);
bool stop_is_requested(void);
/* Whether an urgent signal came more than this long ago. */
bool stop_is_overdue(uint64_t allowed_ns);
