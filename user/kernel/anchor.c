#include "kernel/anchor.h"

#define MOVES_PER_PRUNING 8 /* bounds the descriptors that exited threads leave behind */

void anchor_release(struct anchor *anchor)
{
    arena_release(&anchor->arena);
}

bool anchor_must_move(const struct anchor *anchor, int thread)
{
    /* process_live_thread() gives the main thread when none is left, so never move back to it. */
    return thread != anchor->thread && !(anchor->thread && thread == anchor->pid);
}

/* While a multi link has no live thread, any tracer that detaches removes its breakpoints. */
bool anchor_hides_gaps(const struct anchor *anchor)
{
    return anchor->engine->link == LINK_MULTI;
}

int anchor_move(struct anchor *anchor, int thread, const probes_vec *all, struct error *error)
{
    anchor->thread = thread;
    bool prune = ++anchor->moves % MOVES_PER_PRUNING == 0;
    int status = 0;
    for (size_t i = 0; status == 0 && i < all->len; i++)
        status = probes_move(all->at[i], thread, prune, error);
    if (anchor->engine->link == LINK_PERF || prune || status < 0)
        u64_vec_add(&anchor->arena, &anchor->gap_threads, (uint64_t)thread);
    if (status == 0)
        anchor->settled = thread;
    return status;
}

const char *anchor_gap(const struct anchor *anchor, int thread)
{
    bool left_a_gap = u64_vec_has(&anchor->gap_threads, (uint64_t)thread);
    if (!left_a_gap && thread != anchor->settled)
        return NULL;
    if (anchor->engine->link == LINK_PERF)
        return "may be too low: the thread that held the perf links exited, and nothing was "
               "counted until they were moved to another; --link multi has no gap";
    if (left_a_gap)
        return "may be too low: the threads that held the probes exited one after another, and the "
               "kernel may have taken the probes out for a moment";
    return "may be too low if another tracer was detaching: the thread that held the probes exited "
           "too near the end for gctrace to check them";
}
