/* What advice has to respect: the room that a process has, and the settings that it runs with. */
#pragma once

#include "base/arena.h"

struct limits {
    uint64_t memory_bytes; /* the tightest of the machine's and the cgroups' */
    double cpus;           /* likewise */
    bool has_free;
    uint64_t free_bytes;     /* the least that it could still have taken during the trace */
    const char *free_in;     /* what left it that little: "machine", "cgroup" or "ulimit" */
    uint64_t resident_bytes; /* the most that it had itself, without mapped files */
};

struct setting {
    const char *name, *value;
};

typedef VEC(struct setting) setting_vec;
