/* The container and the service that a process belongs to, as far as /proc shows them. */
#pragma once

#include "proc/process.h"

/* Any of them can be NULL. */
struct home {
    const char *container_id; /* all 64 digits */
    const char *container;    /* the first 12; for a pid namespace without an id, "pidns-INODE" */
    const char *service;      /* that container, or else a systemd unit or a cgroup */
};

/* Takes the text of /proc/PID/cgroup. */
struct home home_in_cgroups(struct arena *arena, const char *text);
struct home home_of(struct arena *arena, const struct process *process);
void home_drop(struct arena *arena, struct home *home);
