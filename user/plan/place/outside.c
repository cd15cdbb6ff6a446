/* Probes around all the calls of a function, instead of inside it. */
#include "binary/flow/references.h"
#include "binary/flow/stack.h"
#include "plan/place/points.h"

#define MAX_CALLERS 16
#define MAX_CLIMB 3

static bool find_all_callers(const struct spot *function, struct located *callers)
{
    struct code *code = function->code;
    struct error ignored;
    return function->type == SPOT_FUNCTION && !code->traits->hides_callers &&
           references_are_all_calls(code->binary, code->entry->insn.address, function->internal) &&
           locate_callers(code, callers, &ignored) == 0 && callers->spots.len <= MAX_CALLERS;
}

bool place_all_callers(const struct spot *function, struct located *callers)
{
    return find_all_callers(function, callers) && callers->spots.len;
}

/* Whether no operand uses the stack pointer, which a call or a return instruction can move. */
static bool operands_outlive_frame(const struct operands *operands)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (operands->at[i].size && operands->at[i].reg == arch->stack_pointer)
            return false;
    return true;
}

static bool has_one_exit(const struct code *code)
{
    size_t exits = 0;
    vec_each(node, &code->nodes)
        exits += node->leaves || node->insn.flow == FLOW_RETURN;
    return exits == 1;
}

/*
 * The function's spot if it is timed itself, so that other paths in it may share an end's probe;
 * else NULL. Elsewhere such paths could be hot, or could end an abandoned span. A timed function is
 * not hot, and its beginning drops abandoned spans, unless a catch or longjmp re-enters it.
 */
static const struct spot *timed_host(const struct placement *placement, const struct code *code)
{
    if (!placement->timed || placement->frameless)
        return NULL;
    vec_each(spot, &placement->timed->spots)
        if (spot->code == code)
            return stack_may_resume(code) ? NULL : spot;
    return NULL;
}

static bool place_onward(const struct spot *call, struct point point, int climbed,
                         struct placement *placement);

/*
 * Places the point after each call of the function; its frame must be as the callers see it. Having
 * no callers is no failure: compilers keep copies of functions that they inlined everywhere.
 */
static bool climb(struct code *code, const struct spot *timed, struct point point, int climbed,
                  struct placement *placement)
{
    const struct spot host = {.type = SPOT_FUNCTION, .code = code};
    struct located callers = {0};
    size_t before = placement->points.len;
    bool placed = climbed < MAX_CLIMB && (timed || has_one_exit(code)) &&
                  find_all_callers(timed ?: &host, &callers);
    point.shared = true;
    vec_each(outer, &callers.spots)
        placed = placed && place_onward(outer, point, climbed + 1, placement);
    if (!placed)
        placement->points.len = before;
    return placed;
}

/*
 * Places the point on the first emulated instruction after the call or, if the function just
 * returns, in all its callers. Failing that, on a timed function's return, which has a probe
 * anyway.
 */
static bool place_onward(const struct spot *call, struct point point, int climbed,
                         struct placement *placement)
{
    const struct spot *timed = timed_host(placement, call->code);
    if (call->node->leaves)
        return climb(call->code, timed, point, climbed, placement);
    const struct node *next = node_falls_to(call->node);
    bool joins = next && node_is_join(call->code, next);
    point.shared |= joins;
    if (!next || call->code->opaque || (joins && (!timed || next->loop)) ||
        !point_slide(call->code, next, timed, &point))
        return false;
    if (point.insn->cost != PROBE_EMULATED) {
        if (point.insn->flow != FLOW_RETURN)
            return false;
        struct point returned = point;
        returned.frame.offset -= arch->call_pushes;
        if ((point.frame.reg == arch->stack_pointer || point.frame.reg == GCT_REG_NONE) &&
            operands_outlive_frame(&point.operands) &&
            climb(call->code, timed, returned, climbed, placement))
            return true;
        if (!timed)
            return false;
    }
    placement_add(call->code, placement, point);
    return true;
}

bool place_beyond_calls(const struct located *calls, struct operands operands,
                        struct placement *placement)
{
    size_t before = placement->points.len;
    struct point point = {.operands = operands,
                          .frame = {placement->frameless ? GCT_REG_NONE : arch->stack_pointer, 0}};
    bool placed = operands_outlive_frame(&operands);
    vec_each(call, &calls->spots)
        placed = placed && place_onward(call, point, 0, placement);
    placed = placed && placement->points.len > before;
    if (!placed)
        placement->points.len = before;
    return placed;
}

bool place_on_calls(const struct located *calls, struct operands operands,
                    struct placement *placement)
{
    vec_each(call, &calls->spots)
        if (call->node->insn.cost != PROBE_EMULATED || !operands_outlive_frame(&operands))
            return false;
    vec_each(call, &calls->spots)
        placement_add(call->code, placement, point_at_call(call->node, operands));
    return true;
}

bool place_around_calls(const struct located *callers, struct operands operands,
                        struct placement *starts, struct placement *ends)
{
    size_t before = starts->points.len;
    if (place_on_calls(callers, operands, starts) &&
        place_beyond_calls(callers, (struct operands){0}, ends))
        return true;
    starts->points.len = before;
    return false;
}
