/* Ctrl-C, SIGTERM and SIGHUP as events of the loop. */
#pragma once

#include <signal.h>

#include "base/loop.h"

struct signals {
    struct watch watch;
    sigset_t original; /* the mask from before, for a child */
    int forward_to;    /* a child that should get them too, or 0 */
    bool received;
};

sigset_t signals_that_stop(void);
int signals_catch(struct signals *signals, struct loop *loop, struct error *error);
void signals_release(struct signals *signals, struct loop *loop);
