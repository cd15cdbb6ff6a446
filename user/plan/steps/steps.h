/*
 * Times the stretches of one function: inlined phases, and calls.
 *
 * An inlined function has no entry and no exit, and its instructions are mixed with its
 * neighbours'. But the time is in loops and calls, and each of those has one owner (claims.h). So a
 * mark goes before each piece of work that another step can precede, and a step runs until the next
 * mark. No mark is inside a loop, which keeps the hits per collection independent of the heap.
 */
#pragma once

#include "plan/place/draft.h"
#include "plan/steps/claims.h"

struct cutting {
    struct draft *draft;
    step_vec steps;
    string_vec through;  /* callees to cut as well */
    string_vec brief;    /* see claims_of() */
    struct gct_op model; /* the rule, parent and flags of every mark */
    bool lone;           /* see claims_of() */
    u64_vec visited;
};

/* `parent` holds the functions that will be cut. */
void steps_add(struct cutting *cutting, const struct rule *rule, const code_vec *parent);
int steps_cut(struct cutting *cutting, struct code *code, struct error *error);
