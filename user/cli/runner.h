/* What the commands that trace have in common: profiles, selectors, the loop and a session. */
#pragma once

#include <signal.h>

#include "cli/cli.h"
#include "trace/session.h"

#define HOST_MAX_TARGETS 512

struct runner {
    const struct options *options;
    struct planning planning;
    struct selectors selectors;
    struct loop loop;
    sigset_t mask; /* of signals, from before the loop was started */
    struct session *session;
    struct error error; /* where the functions below that return -1 leave theirs */
};

/* Returns a status, having printed any error. Release it either way, and never move it. */
int runner_init(struct runner *runner, const struct options *options);
void runner_release(struct runner *runner);

/* From now on Ctrl-C is a request to stop. */
int runner_start_loop(struct runner *runner);

/* The budget and limits of a command that watches a whole host. */
struct session_options runner_host_session(const struct runner *runner);

/* Completes `session` from the command line, opens it, and adds the processes given with -p. */
int runner_open_session(struct runner *runner, struct session_options session,
                        enum wait_policy policy);

/* Runs the loop until no process waits for its plans. */
void runner_await_plans(struct runner *runner);
