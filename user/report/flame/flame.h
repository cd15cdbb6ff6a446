/* A snapshot as weighted stacks, for the formats that flame graphs are drawn from. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"
#include "report/common/style.h"

/* What a weight measures. A format that holds only one takes the first that has stacks. */
enum flame_measure {
    FLAME_PAUSES,
    FLAME_SAMPLES,
    FLAME_ALLOCATIONS,
    FLAME_PHASES,
    FLAME_MEASURES,
};

struct flame_stack {
    frame_vec frames; /* innermost first, printable, and each with a function; never empty */
    uint64_t weight;  /* bytes for allocations and otherwise nanoseconds; never 0 */
    const char *type; /* of what was allocated, or NULL */
};

typedef VEC(struct flame_stack) flame_vec;

/*
 * With several processes, the outermost frame names the process. A stack that has script frames
 * keeps its native frames only if `verbose`.
 */
flame_vec flame_stacks(struct arena *arena, const struct snapshot *snapshot,
                       enum flame_measure measure, bool verbose);

/* Folded stacks, as flamegraph.pl and speedscope read them. */
void folded_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
/* A gzipped profile, as `go tool pprof` reads it. */
void pprof_write(FILE *out, const struct snapshot *snapshot, const struct style *style);
