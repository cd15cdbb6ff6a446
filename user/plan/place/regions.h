/* Finds the code in which a span is open, so that a stack can show it without any probe. */
#pragma once

#include "plan/place/draft.h"

/* A region in the making. */
struct outline {
    struct region region;
    node_vec nodes;
};

/* Adds whole functions, or single calls, as they were located. */
void outline_add_spots(struct draft *draft, struct outline *outline, const struct located *spots);
/* Adds what runs between probes that begin a span and others that end it, also in their callers. */
void outline_add_between(struct draft *draft, struct outline *outline,
                         const struct placement *starts, const struct placement *ends);
/* Adds the region to the plan, unless it is empty or too large. */
void outline_finish(struct draft *draft, struct outline *outline);
