/* A process as one row of a table. */
#pragma once

#include "model/snapshot.h"
#include "report/common/narrow.h"

/* All is printable, and "-" stands for what was not measured. */
struct process_cells {
    const char *name;
    struct human collections, rate, paused, longest, waiting, heap, cost;
    const char *finding; /* the first one's id, or what else deserves a look; or NULL */
};

struct process_cells process_cells(struct arena *arena, const struct process_stats *process);
