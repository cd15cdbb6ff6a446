/*
 * The descendants of a trace that does not follow them, or has no descriptors left for them.
 * Nothing in them is touched: gctrace only looks which runtime each one runs, so that it can say
 * that the work may be there.
 */
#pragma once

#include "inspect/modules.h"
#include "trace/archive.h"

struct offspring {
    struct arena arena;
    struct engine *engine;
    struct modules *modules;
    VEC(struct descendant) living;
    VEC(struct offspring_count) counts;
    bool changed; /* since offspring_report() */
};

/* Adds the descendants that a traced process already has. */
void offspring_add_existing(struct offspring *offspring, const struct process *root);
/* The parent is a descendant, or else a traced process with this runtime, which may be NULL. */
void offspring_fork(struct offspring *offspring, int parent, int child,
                    const struct profile *runtime);
/* Adds a process, if it is new. It inherits the runtime, or is looked at if that is NULL. */
void offspring_add(struct offspring *offspring, int pid, const struct profile *runtime);
bool offspring_has(const struct offspring *offspring, int pid);
void offspring_exec(struct offspring *offspring, int pid);
/* Rescans the descendants that have no runtime and are due, and forgets those that have exited. */
void offspring_look(struct offspring *offspring, uint64_t now);

/* How many descendants have had a runtime. */
uint64_t offspring_total(const struct offspring *offspring);
/* "4 children run cpython: add --follow", or NULL. A root of 0 stands for all. */
const char *offspring_describe(struct arena *arena, const struct offspring *offspring, int root);
/* Puts offspring_describe()'s text into the gaps of each root's target, if it has changed. */
void offspring_report(struct offspring *offspring, const struct archive *archive);
