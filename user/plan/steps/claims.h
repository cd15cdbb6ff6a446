/*
 * Which step each piece of work in a function belongs to. Work is a loop or a call: the straight
 * code between them takes nanoseconds, so it does not matter whose it is.
 */
#pragma once

#include "binary/flow/inlines.h"
#include "plan/locate/locate.h"

#define CLAIM_BY_CALL (~0U) /* the depth of a claim on a call, which any inlined step overrides */

struct step {
    const struct rule *rule;
    const char *how;        /* set once any function has yielded work for it */
    struct located anchors; /* its loops and calls, where a `field` had to find them */
    bool in_shared_loop;    /* it was seen, but inside a loop that it does not own */
    bool cut_short;         /* as a `lone` step, it makes a tail call that it cannot time */
    size_t probes, stepped;
};

typedef VEC(struct step) step_vec;

struct claim {
    const char *name;     /* of the row; NULL for the parent's own time */
    struct step *step;    /* NULL for a loop that no step owns */
    const void *instance; /* tells the repeats of a step apart */
    unsigned depth;       /* of inlining; the outermost claim wins */
    uint32_t loop;
    bool is_work; /* false in a brief loop, which still has its number */
};

/*
 * Returns a claim for each node, or NULL if no step has work here. With `lone`, the one step is an
 * inlined function that may sit inside a loop of its caller, and all other work is left unnamed.
 * The loops of the functions in `brief` are not work, unless a step has a part in them.
 */
struct claim *claims_of(struct code *code, step_vec *steps, const string_vec *brief, bool lone);
