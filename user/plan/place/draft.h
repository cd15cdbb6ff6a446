/* A plan in the making: ops at points, in any order, until they are sorted into sites. */
#pragma once

#include "plan/place/place.h"
#include "plan/plan.h"

struct draft {
    struct binary *binary;
    struct plan *plan;
    unsigned modes;           /* a bit for each enum trace_mode that is on */
    VEC(struct draft_op) ops; /* a failed alternative cuts this back */
};

struct draft_op {
    struct point point;
    struct gct_op op;
    size_t sequence;
};

/* Adds the op, with its address, frame and operands from the point. The caller sets op.value. */
void draft_add(struct draft *draft, const struct point *point, struct gct_op op);
/* Adds the result to the plan, with copies of its strings. */
void draft_report(struct draft *draft, struct rule_result result);
/* The same, after counting `probes` and `stepped` among the ops from index `first` on. */
void draft_report_ops(struct draft *draft, struct rule_result result, size_t first);
/* Extends the reason to say that a debug file is missing or refused, if having one could help. */
const char *draft_with_remedy(struct draft *draft, const char *reason, bool needs_dwarf);
int draft_finish(struct draft *draft, struct error *error);
