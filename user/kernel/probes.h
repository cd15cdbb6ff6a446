/* Sites in one file that are armed and disarmed together for one process, with either link type. */
#pragma once

#include "kernel/engine.h"
#include "plan/plan.h"

struct probes;

/* Copies the ops of the gate's sites to the kernel. The file must stay open. */
struct probes *probes_new(struct engine *engine, const struct gct_target *target, int file,
                          const struct plan *plan, unsigned gate, struct error *error);
void probes_free(struct probes *probes);

size_t probes_count(const struct probes *probes);

/* `thread` is any live thread of the process. */
int probes_arm(struct probes *probes, int thread, struct error *error);
/*
 * Moves armed probes to `thread` after their own thread has exited; does nothing to disarmed ones.
 * Closing an anchor, or failing to open one, takes the breakpoints out if no live thread holds them
 * just then. So the anchors of earlier threads stay open, unless `prune` is set.
 */
int probes_move(struct probes *probes, int thread, bool prune, struct error *error);
/*
 * Does not wait for the breakpoints to go. Returns for how many ns they will still trap without
 * running the BPF program, or 0 if that is too short to matter.
 */
uint64_t probes_disarm(struct probes *probes);
/* A forked child inherits the breakpoints, and under a multi link would trap on them for ever. */
void probes_release_children(struct probes *probes);
