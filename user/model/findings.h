/* The conclusions about one process. user/findings draws them, and docs/findings.md explains each.
 */
#pragma once

#include "base/arena.h"

enum finding_id {
    FINDING_CPU_THROTTLED,
    FINDING_CPU_STARVED,
    FINDING_PAGING,
    FINDING_HEAP_NEARLY_FULL,
    FINDING_HEAP_GROWING,
    FINDING_ALLOCATION_STALLS,
    FINDING_EXPLICIT_COLLECTIONS,
    FINDING_SHUTDOWN_COLLECTIONS,
    FINDING_SLOW_FINALIZERS,
    FINDING_SLOW_TO_STOP,
    FINDING_FULL_COLLECTIONS_FREE_LITTLE,
    FINDING_COLLECTS_TOO_OFTEN,
    FINDING_CYCLIC_GARBAGE,
    FINDING_IDS,
};

extern const char *const finding_names[FINDING_IDS];

struct citation {
    const char *name;
    double value;
};

/* The texts can have names from the target in them. */
struct finding {
    enum finding_id id;
    bool is_severe;
    const char *summary;
    const char *advice; /* what to change, and what that costs; NULL if nothing is known to help */
    const char *next;   /* a command that would tell more, or NULL */
    VEC(struct citation) evidence;
    double stake_ns; /* the time that it accounts for */
    /* If more memory would help: the part of the heap that is too small, and by what factor. */
    double crowded_bytes, factor;
};

enum outlook {
    OUTLOOK_NOT_ASSESSED,
    OUTLOOK_UNSURE,
    OUTLOOK_HEALTHY,
    OUTLOOK_UNEXPLAINED, /* the collector costs much, and no rule says why */
    OUTLOOK_EXPLAINED,
    OUTLOOKS,
};

extern const char *const outlook_names[OUTLOOKS];

struct assessment {
    enum outlook outlook;
    const char *summary;          /* one sentence */
    VEC(struct finding) findings; /* the most important first */
};
