/* Child processes. Every wait has a deadline, and a child dies with the test that started it. */
#pragma once

#include <sys/types.h>

#include "support/test.h"

struct child {
    const char *command;
    pid_t pid;    /* also its process group's id */
    int input;    /* our end of its stdin */
    int out, err; /* files in memory, so that it never blocks on a full pipe */
    bool reaped;
    int status; /* once reaped: as a shell gives it, 128 + N for signal N */
};

struct outcome {
    int status;
    const char *out, *err;
};

struct child *child_start(words command);
bool child_running(struct child *child);
/* Writes one byte to its stdin. */
void child_nudge(struct child *child);
/* Signals its whole process group, as a terminal does. */
void child_signal(struct child *child, int signal);

/* Waits for the nth whole line (from 1) with this prefix in child->out or child->err. */
const char *child_await_line(struct child *child, int stream, const char *prefix, unsigned nth);

/* Waits for its exit, with its stdin still open. */
struct outcome child_wait(struct child *child);
/* For a compiler, which may have to build its whole library first. */
struct outcome child_wait_longer(struct child *child);
/* Closes its stdin first. */
struct outcome child_finish(struct child *child);
void assert_status(struct outcome outcome, int expected);

struct outcome run(words command);
/* Returns the stdout of a command that must succeed. */
const char *run_ok(words command);

/* Kills and reaps those that are left. */
void children_kill(void);
