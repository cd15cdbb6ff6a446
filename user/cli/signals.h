/* Turns Ctrl-C, SIGTERM and SIGHUP into the request of base/stop.h, whatever the loop is doing. */
#pragma once

#include <signal.h>

#include "base/loop.h"

sigset_t signals_that_stop(void);
/* From now until gctrace exits. They also wake the loop. `original` gets the earlier mask, or is
 * NULL. */
int signals_catch(struct loop *loop, sigset_t *original, struct error *error);
/* A child that should get them too, or 0. */
void signals_forward_to(int pid);
