/* The processes that a session follows, and how it comes by more. */
#pragma once

#include "trace/tracee.h"

struct tracees {
    struct arena arena;
    struct loop *loop;
    struct tracer *tracer;
    VEC(struct tracee *) all;
    bool closed; /* to newcomers, because the session has stopped */
};

/* Takes the process over. It is watched, but not probed yet. */
struct tracee *tracees_add(struct tracees *tracees, struct process process, enum wait_policy policy,
                           bool named, struct error *error);
/* NULL if no tracee that still runs has this pid. */
struct tracee *tracees_find(const struct tracees *tracees, int pid);
/* Takes a struct tracee, also as a callback of the loop. */
void tracee_drop(void *context);
/* Reports that it cannot be probed. */
void tracee_complain(struct tracee *tracee, const struct error *error);

/* Whether the session's selectors want the process. */
bool tracees_select(const struct tracees *tracees, const struct process *process);
/* Adds a process that turned up, if it is a followed tracee's child or the selectors want it. */
struct tracee *tracees_adopt(struct tracees *tracees, int pid, const struct tracee *parent,
                             const struct gct_notice *fork);
/* Adopts all descendants of the process with this pid, with the ancestor's policy. */
void tracees_adopt_children(struct tracees *tracees, int pid, const struct tracee *ancestor);
/* The one that has waited longest for a file to be planned, or NULL. */
struct tracee *tracees_longest_waiting(const struct tracees *tracees);
/* Refreshes the tracees that wait for plans, unless the sandbox is still busy with a file. */
void tracees_resume(struct tracees *tracees);
/* Adopts every running process that the selectors want. */
void tracees_scan(struct tracees *tracees);
