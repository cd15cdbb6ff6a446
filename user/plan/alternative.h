/* Turns one alternative of a rule into ops. */
#pragma once

#include "plan/draft.h"

struct attempt {
    const struct rule *rule;
    const code_vec *parent; /* the functions of the enclosing phase */
    struct gct_op model;    /* the rule's number, its parent's, and flags */

    const char *how, *caveat;
    code_vec functions; /* that the span runs in, for the rules inside it */
};

/* After a failure the draft is as it was. */
int alternative_draft(struct draft *draft, const struct alternative *alternative,
                      struct attempt *attempt, struct error *error);
