/* Turns one alternative of a rule into ops. */
#pragma once

#include "plan/place/draft.h"

struct attempt {
    const struct rule *rule;
    const code_vec *parent;      /* the functions of the enclosing phase */
    const struct located *timed; /* functions of which every call begins a span; or NULL */
    struct gct_op model;         /* the rule's number, its parent's, and flags */
    bool times_inlined_copies;   /* the caller also times the function's inlined copies */

    struct located begin;
    struct placement starts, ends;
    const char *how, *caveat;
    bool is_split;            /* calls that return before the split-off part are not seen */
    code_vec functions;       /* the functions that the span runs in, for the rules inside it */
    struct located now_timed; /* the functions that the rules inside it can take as `timed` */
};

/* After a failure the draft is as it was. */
int alternative_draft(struct draft *draft, const struct alternative *alternative,
                      struct attempt *attempt, struct error *error);
