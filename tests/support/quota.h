/* A cgroup that limits CPU time or memory, in whichever version of cgroups has that controller. */
#pragma once

#include "support/test.h"

struct quota {
    const char *outer, *inner; /* the limit is on the first, and processes join the second */
    bool is_version_1;
};

struct quota quota_new(unsigned percent);
struct quota quota_of_memory(unsigned mib);
void quota_set(struct quota quota, unsigned percent);
/* The command, run in the cgroup. */
words quota_command(struct quota quota, words command);
/* Its processes must have ended. */
void quota_remove(struct quota quota);
