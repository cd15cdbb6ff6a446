/* Turns Ctrl-C, SIGTERM and SIGHUP into the request of base/stop.h, whatever the loop is doing. */
#pragma once

#include <signal.h>

#include "base/loop.h"

sigset_t signals_that_stop(void);
/* Catches the signals until gctrace exits, and wakes the loop. `original` gets the old mask. */
int signals_catch(struct loop *loop, sigset_t *original, struct error *error);
/* Forwards the signals to this child too; 0 for none. */
void signals_forward_to(int pid);
