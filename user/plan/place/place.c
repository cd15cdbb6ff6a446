#include "plan/place/place.h"

#include <inttypes.h>

#include "plan/place/points.h"

#define MAX_STACK_CHECK 8

/* A function that grows its stack starts again, so it really begins after the check. */
static const struct node *true_start(const struct code *code)
{
    const struct node *node = code->entry;
    for (int steps = 0;
         code->traits->stack_moves && node && node->loop && node->loop == code->entry->loop;
         steps++)
        node = steps < MAX_STACK_CHECK ? node_falls_to(node) : NULL;
    return node && !node_is_join(code, node) ? node : NULL;
}

int place_start(const struct spot *spot, struct operands operands, struct placement *placement,
                struct error *error)
{
    struct point point = {.insn = &spot->node->insn,
                          .operands = operands,
                          .frame = frame_on_entry(),
                          .semaphore = spot->usdt.semaphore};
    if (spot->type == SPOT_CALL)
        point = point_at_call(spot->node, operands);
    if (spot->type == SPOT_INSTRUCTION)
        point.frame = (struct frame){.reg = GCT_REG_NONE};
    const struct node *start = spot->type == SPOT_FUNCTION ? true_start(spot->code) : spot->node;
    if (!start)
        return fail(error, "its first instruction is inside a loop, and no call of it was found");
    if (spot->type == SPOT_FUNCTION || spot->type == SPOT_INSTRUCTION
            ? !point_slide(spot->code, start, false, &point)
            : point.insn->cost == PROBE_UNSAFE)
        return no_safe_place(error, spot->node);
    struct located callers = {0};
    if (point.insn->cost != PROBE_EMULATED && !placement->stays_inside &&
        place_all_callers(spot, &callers) && place_on_calls(&callers, operands, placement))
        return 0;
    if (spot->returns_to)
        point.return_distance = (int32_t)(spot->returns_to - point.insn->address);
    placement_add(spot->code, placement, point);
    return 0;
}

/* Replaces the placement's points from index `first` on by those of `better`. */
static void replace_points(const struct code *code, struct placement *placement, size_t first,
                           const struct placement *better)
{
    placement->points.len = first;
    vec_each(point, &better->points)
        placement_add(code, placement, *point);
}

static int finish_function(const struct spot *spot, struct operands operands,
                           struct placement *placement, struct error *error)
{
    struct placement outside = *placement;
    outside.points = (__typeof__(outside.points)){0};
    struct located callers = {0};
    size_t first = placement->points.len;
    if (place_exits(spot->code, operands, false, placement, error) < 0)
        return -1;
    if (!placement_is_cheap(placement, first) && placement->ends &&
        place_all_callers(spot, &callers) && place_beyond_calls(&callers, operands, &outside)) {
        replace_points(spot->code, placement, first, &outside);
        placement->caveat = outside.caveat;
    }
    return 0;
}

/* Moves an end to the callee's exits if cheap. Those fire for every caller, so it must have few. */
static void prefer_callee(const struct spot *call, struct code *callee, struct operands operands,
                          size_t first, struct placement *placement)
{
    struct placement inside = {0};
    struct located callers = {0};
    if (place_all_callers(&(struct spot){.type = SPOT_FUNCTION, .code = callee}, &callers) &&
        place_in_callee(call->code, call->node, operands, &inside) &&
        placement_is_cheap(&inside, 0))
        replace_points(call->code, placement, first, &inside);
}

static int finish_call(const struct spot *call, struct operands operands,
                       struct placement *placement, struct error *error)
{
    size_t first = placement->points.len;
    bool placed = !call->node->leaves && place_after_call(call, operands, false, placement);
    if (placed && (placement_is_cheap(placement, first) || !placement->ends))
        return 0;
    struct code *callee = code_callee(call->code->binary, &call->node->insn);
    if (placed && callee)
        prefer_callee(call, callee, operands, first, placement);
    if (placed)
        return 0;
    if (callee)
        return place_exits(callee, operands, true, placement, error);
    return call->node->leaves ? place_jump_out(call, operands, placement, error)
                              : fail(error, "the call at %#" PRIx64 " returns straight into a loop",
                                     call->node->insn.address);
}

int place_finish(const struct spot *spot, struct operands operands, struct placement *placement,
                 struct error *error)
{
    if (spot->type == SPOT_USDT)
        return place_start(spot, operands, placement, error);
    return (spot->type == SPOT_FUNCTION ? finish_function : finish_call)(spot, operands, placement,
                                                                         error);
}
