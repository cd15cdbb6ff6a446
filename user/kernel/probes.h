/* A set of sites in one file, armed and disarmed together for one process. It hides the link type.
 */
#pragma once

#include "kernel/engine.h"
#include "plan/plan.h"

struct probes;

struct hit_counts {
    uint64_t emulated, stepped;
};

/* Copies the sites' ops to the kernel. The file must stay open. */
struct probes *probes_new(struct engine *engine, const struct gct_target *target, int file,
                          const struct site *sites, size_t count, struct error *error);
void probes_free(struct probes *probes);

/* `thread` is any live thread of the process. */
int probes_arm(struct probes *probes, int thread, struct error *error);
/* Returns at once; the breakpoints go a moment later. */
void probes_disarm(struct probes *probes);
/* Adds the hits so far. */
void probes_count_hits(const struct probes *probes, struct hit_counts *hits);
