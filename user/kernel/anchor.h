/*
 * The kernel ties a process's breakpoints to one of its threads, which is their anchor. When that
 * thread exits and the process lives on, the probes must move to another, and hits can be missed
 * meanwhile. Whether they can depends on the type of link, and this hides that.
 */
#pragma once

#include "kernel/probes.h"

typedef VEC(struct probes *) probes_vec;

/* Set the first two members and zero the rest. It then has no thread yet. */
struct anchor {
    const struct engine *engine;
    int pid;
    struct arena arena;
    int thread;          /* the one to arm probes with */
    int settled;         /* the latest that all probes moved to without failure */
    unsigned moves;      /* so far */
    u64_vec gap_threads; /* those whose exit may leave a gap in the counts */
};

void anchor_release(struct anchor *anchor);
/* `thread` is the process's main thread or, once that has exited, any live one. */
bool anchor_must_move(const struct anchor *anchor, int thread);
/* Whether probes can vanish unnoticed, so that the caller must check the code before a move. */
bool anchor_hides_gaps(const struct anchor *anchor);
/* The list has all the probes of the process, and may have NULLs. */
int anchor_move(struct anchor *anchor, int thread, const probes_vec *all, struct error *error);
/* Why hits may have been missed when this thread exited, or NULL. Ask after any move for it. */
const char *anchor_gap(const struct anchor *anchor, int thread);
