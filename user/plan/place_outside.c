/* Probes around all the calls of a function, instead of inside it. */
#include "binary/flow/references.h"
#include "plan/points.h"

#define MAX_CALLERS 8
#define MAX_CLIMB 3

bool place_all_callers(struct code *code, struct located *callers)
{
    struct error ignored;
    return !code->traits->hides_callers &&
           references_are_all_calls(code->binary, code->entry->insn.address) &&
           locate_callers(code, callers, &ignored) == 0 && callers->spots.len &&
           callers->spots.len <= MAX_CALLERS;
}

static bool has_one_exit(const struct code *code)
{
    size_t exits = 0;
    vec_each(node, &code->nodes)
        exits += node->leaves || node->insn.flow == FLOW_RETURN;
    return exits == 1;
}

/*
 * The first emulated instruction after the call, in its function or, if that just returns, in all
 * of its callers. No other path may lead there: one from a catch or a setjmp would end an abandoned
 * span.
 */
static bool place_onward(const struct spot *call, struct point point, int climbed,
                         struct placement *placement)
{
    const struct node *next = node_falls_to(call->node);
    if (!call->node->leaves) {
        if (!next || call->code->opaque || node_is_join(call->code, next) ||
            !point_slide(call->code, next, &point))
            return false;
        if (point.insn->cost == PROBE_EMULATED) {
            placement_add(call->code, placement, point);
            return true;
        }
        if (point.insn->flow != FLOW_RETURN)
            return false;
        point.frame.offset -= arch.call_pushes;
    }
    struct located callers = {0};
    if (climbed == MAX_CLIMB || !has_one_exit(call->code) ||
        !place_all_callers(call->code, &callers))
        return false;
    point.shared = true;
    vec_each(outer, &callers.spots)
        if (!place_onward(outer, point, climbed + 1, placement))
            return false;
    return true;
}

bool place_around_calls(const struct located *callers, struct operands operands,
                        struct placement *starts, struct placement *ends)
{
    size_t started = starts->points.len, ended = ends->points.len;
    bool placed = true;
    vec_each(call, &callers->spots) {
        placement_add(call->code, starts, point_at_call(call->node, operands));
        placed = placed && call->node->insn.cost == PROBE_EMULATED &&
                 place_onward(call, (struct point){.frame = {arch.stack_pointer, 0}}, 0, ends);
    }
    if (!placed) {
        starts->points.len = started;
        ends->points.len = ended;
    }
    return placed;
}
