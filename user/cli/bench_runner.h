/* Runs shell commands under another gctrace, one at a time, so that no run inherits any state. */
#pragma once

#include <signal.h>

#include "cli/options.h"

struct bench_runner {
    struct arena arena;
    string_vec arguments; /* gctrace's own, the same for every run */
    sigset_t awaited, original;
    bool interrupted;
    const char *messages; /* the end of the stderr of the run that failed, or NULL */
};

/* Until bench_runner_finish(), Ctrl-C, SIGTERM and SIGHUP only end the current run. */
void bench_runner_init(struct bench_runner *runner, const struct options *options);
/* Fails with no recording if the command fails or is interrupted. Errors call it by `label`. */
int bench_runner_record(struct bench_runner *runner, const char *command, const char *label,
                        const char *recording, struct error *error);
/* Call after the last run, so that those signals can end gctrace while it waits for a reader. */
void bench_runner_finish(struct bench_runner *runner);
void bench_runner_release(struct bench_runner *runner);
