/* Something that a trace could not measure, and the figures that lack it. */
#pragma once

#include "base/arena.h"
#include "gctrace/ops.h"

enum lack {
    LACKS_COLLECTIONS = 1 << 0,
    LACKS_PAUSES = 1 << 1,
    LACKS_CONCURRENT = 1 << 2,
    LACKS_ASSISTS = 1 << 3,
    LACKS_STALLS = 1 << 4,
    LACKS_PHASES = 1 << 5, /* and counters */
    /* No figure is too low, but the work that the user is after may be in none of them. */
    LACKS_WORK = 1 << 6,
};

#define LACKS 7
#define LACKS_EVERY_COUNT (LACKS_WORK - 1)

/* As in recordings, by the number of the bit. */
extern const char *const lack_names[LACKS];

/* A phase or counter with the gap's name is incomplete too, whatever else it lacks. */
struct gap {
    const char *name;
    const char *reason; /* with the remedy, where there is one */
    unsigned lacks;
};

typedef VEC(struct gap) gap_vec;

/* The LACKS_ bit for the time in that role; 0 for a role that is not the collector's work. */
unsigned lack_of_role(enum gct_role role);
/* Whether it bears on the collections or pauses, and so is shown beside them. */
bool gap_is_warning(const struct gap *gap);
