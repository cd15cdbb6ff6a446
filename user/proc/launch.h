/* Runs a command as a child that waits, before its exec, until probes can follow it. */
#pragma once

#include <signal.h>

#include "base/error.h"

struct child {
    int pid;
    int channel;  /* releases the child, and brings back the errno of a failed exec */
    bool running; /* the exec succeeded */
};

/* The command starts with this signal mask. */
int child_fork(struct child *child, char *const *argv, const sigset_t *mask, struct error *error);
/* Lets the child exec. If the exec fails, error->code is its errno. */
int child_release(struct child *child, const char *program, struct error *error);
/* Waits, and returns the status as a shell gives it. A child that was never released just exits. */
int child_wait(struct child *child);
/* What a shell makes of a status from waitpid(). */
int shell_status(int wait_status);
