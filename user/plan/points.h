/* What the ways of placing a probe share. */
#pragma once

#include "plan/place.h"

#define MAX_SLIDE 32 /* instructions between a probe and the moment that it stands for */

bool operands_survive(const struct operands *operands, const struct insn *insn);
void placement_add(const struct code *code, struct placement *placement, struct point point);
int no_safe_place(struct error *error, const struct node *node);
/* Moves a point forward from `node` to the cheapest instruction of the straight run there. */
bool point_slide(const struct code *code, const struct node *node, struct point *point);
struct frame frame_on_entry(void);
/* A point on a call or a tail call, whose frame is the callee's. */
struct point point_at_call(const struct node *node, struct operands operands);
