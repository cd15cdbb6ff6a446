/* The marks (probes that begin a step) of one function so far, and which step runs at each node. */
#pragma once

#include "plan/place/place.h"
#include "plan/steps/claims.h"

struct mark {
    struct point point;
    const struct claim *claim;
    const struct claim **slot; /* the entry of marked, taken or fallen that records this mark */
};

typedef VEC(struct mark) mark_vec;

struct marking {
    struct arena *arena;
    struct code *code;
    struct claim *claims;
    node_vec order;
    bool *passes_through;                 /* a call of a function that has steps of its own */
    const struct claim **marked;          /* by an unconditional mark on the node */
    const char **running;                 /* after each node */
    const struct claim **taken, **fallen; /* by a mark on one of the node's two ways out */
    mark_vec marks;
    int omitted_marks; /* loops that were renamed to save a single-stepped mark */
};

/* Where a mark for just this way out of `from` is recorded. */
const struct claim **marking_way(const struct marking *marking, const struct node *from,
                                 const struct node *to);
/* Brings `running` up to date. The functions below read it. */
void marking_propagate(struct marking *marking);
/* Whether anything but the claim's step can be running on the way from `from` to `to`. */
bool marking_needed(const struct marking *marking, const struct node *from, const struct node *to,
                    const struct claim *claim);
/* Whether the claim's step is running on every way into the node. */
bool marking_reaches(const struct marking *marking, const struct node *node,
                     const struct claim *claim);
/* Drops marks that begin the step that is already running, as a later mark can cause. */
void marking_drop_needless(struct marking *marking);
