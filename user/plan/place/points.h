/* What the ways of placing a probe share. */
#pragma once

#include "plan/place/place.h"

#define MAX_SLIDE 48 /* instructions between a probe and the moment that it stands for */

/* Rewrites operands that are to be read after the instruction, so that they can be read before. */
bool operands_before(const struct code *code, const struct insn *insn, struct operands *operands);
void placement_add(const struct code *code, struct placement *placement, struct point point);
int no_safe_place(struct error *error, const struct node *node);
/*
 * Moves a point forward from `node` to the cheapest instruction of the straight run there. With
 * `joins`, the run goes on where other paths join it outside loops, and the point becomes shared.
 */
bool point_slide(const struct code *code, const struct node *node, bool joins, struct point *point);
/* Covers every way into `node` with an emulated instruction before it, or adds nothing. */
bool point_hoist(const struct code *code, const struct node *node, struct point point,
                 struct placement *placement);
/* Moves a point from `node` back to a safe instruction that always runs just before it. */
bool point_step_back(const struct code *code, const struct node *node, struct point *point);
struct frame frame_on_entry(void);
/* A point on a call or a tail call, whose frame is the callee's. */
struct point point_at_call(const struct node *node, struct operands operands);

/* From exits.c: places probes at a function's exits, and at those of its tail callees. */
int place_exits(struct code *code, struct operands operands, bool shared,
                struct placement *placement, struct error *error);
/* Ends a span at a tail call into another file: in the function's callers, or else at the jump. */
int place_jump_out(const struct spot *jump, struct operands operands, struct placement *placement,
                   struct error *error);
/* Places a probe on the first cheap instruction after the call. False if that is in a new loop. */
bool place_after_call(const struct spot *call, struct operands operands, bool shared,
                      struct placement *placement);

/* From outside.c. Each places only probes that cost little, or else adds nothing. */
bool place_on_calls(const struct located *calls, struct operands operands,
                    struct placement *placement);
bool place_beyond_calls(const struct located *calls, struct operands operands,
                        struct placement *placement);
