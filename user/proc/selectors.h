/* Which processes on this machine are meant. */
#pragma once

#include <regex.h>

#include "proc/process.h"

/* A process is selected if any of these matches it. */
struct selectors {
    struct arena arena;
    bool all;
    VEC(regex_t *) patterns; /* on the command line */
    string_vec cgroups;      /* with all that lies below them */
};

int selectors_add_pattern(struct selectors *selectors, const char *pattern, struct error *error);
/* Takes a path as in /proc/PID/cgroup, or one under /sys/fs/cgroup. */
int selectors_add_cgroup(struct selectors *selectors, const char *path, struct error *error);
void selectors_release(struct selectors *selectors);

bool selectors_are_empty(const struct selectors *selectors);
bool selectors_match(const struct selectors *selectors, const struct process *process);

/* Whether the text of /proc/PID/cgroup puts the process in or below the group. */
bool cgroups_contain(const char *text, const char *group);
