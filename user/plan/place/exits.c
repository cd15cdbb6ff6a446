/* Probes on the ways out of a function. */
#include <inttypes.h>

#include "plan/place/points.h"

#define MAX_TAIL_CALLS 8 /* functions whose exits one span may need */

struct exits {
    struct operands operands;
    struct placement *placement;
    u64_vec visited;
    VEC(struct point) unfollowed; /* tail calls whose callee's exits cannot be used */
    struct error *error;
};

static int place_return(struct exits *exits, const struct code *code, const struct node *node,
                        bool shared)
{
    struct point point = {.insn = &node->insn,
                          .operands = exits->operands,
                          .frame = frame_on_entry(),
                          .shared = shared,
                          .early = true};
    if (exits->placement->frameless || code->traits->stack_moves)
        point.frame = (struct frame){.reg = GCT_REG_NONE};
    if (node->insn.cost != PROBE_EMULATED && point_hoist(code, node, point, exits->placement))
        return 0;
    if (node->insn.cost == PROBE_UNSAFE && !point_step_back(code, node, &point))
        return no_safe_place(exits->error, node);
    placement_add(code, exits->placement, point);
    return 0;
}

/* Whether the callee only runs a few plain instructions. Rewrites the operands for its entry. */
static bool is_trivial(const struct code *callee, struct operands *operands)
{
    const struct node *last = callee->entry;
    while (last && last->insn.flow == FLOW_NEXT && !last->insn.slow &&
           last - callee->entry < MAX_SLIDE)
        last = node_falls_to(last);
    if (!last || last->insn.flow != FLOW_RETURN)
        return false;
    for (; last != callee->entry; last--)
        if (!operands_before(callee, &last[-1].insn, operands))
            return false;
    return true;
}

static int place_exits_of(struct exits *exits, const struct code *code, bool shared);

/* A tail-called function returns on its caller's behalf, so its exits are the span's too. */
static int place_tail_call(struct exits *exits, const struct code *code, const struct node *node,
                           bool shared)
{
    struct binary *binary = code->binary;
    const struct code *callee =
        exits->visited.len < MAX_TAIL_CALLS ? code_callee(binary, &node->insn) : NULL;
    struct point point = point_at_call(node, exits->operands);
    point.shared = shared;
    point.early = true;
    struct point alone = point;
    if (callee && node->insn.cost == PROBE_EMULATED && is_trivial(callee, &alone.operands))
        placement_add(code, exits->placement, alone);
    else if (callee && !exits->placement->frameless)
        return place_exits_of(exits, callee, true);
    else
        vec_push(&binary->arena, &exits->unfollowed, point);
    return 0;
}

static int place_exits_of(struct exits *exits, const struct code *code, bool shared)
{
    if (!u64_vec_add(&code->binary->arena, &exits->visited, code->entry->insn.address))
        return 0;
    vec_each(node, &code->nodes)
        if ((node->insn.flow == FLOW_RETURN && place_return(exits, code, node, shared) < 0) ||
            (node->leaves && place_tail_call(exits, code, node, shared) < 0))
            return -1;
    return 0;
}

bool place_after_call(const struct spot *call, struct operands operands, bool shared,
                      struct placement *placement)
{
    const struct node *next = node_falls_to(call->node);
    if (!next)
        return true; /* it never returns */
    struct point point = {.operands = operands,
                          .frame = {arch->stack_pointer, 0},
                          .shared = shared || node_is_join(call->code, next)};
    if ((next->loop && next->loop != call->node->loop) ||
        !point_slide(call->code, next, false, &point))
        return false;
    if (point.insn->cost == PROBE_EMULATED || !placement->ends ||
        !place_beyond_calls(&(struct located){.spots = {(struct spot[]){*call}, 1, 1}}, operands,
                            placement))
        placement_add(call->code, placement, point);
    return true;
}

/* Places probes after each call of the function. False if it has no call, or one has no place. */
static bool place_in_callers(struct code *code, struct operands operands, int depth,
                             struct placement *placement)
{
    struct located callers = {0};
    struct error ignored;
    if (depth > 2 || locate_callers(code, &callers, &ignored) < 0 || !callers.spots.len)
        return false;
    vec_each(call, &callers.spots)
        if (call->node->leaves ? !place_in_callers(call->code, operands, depth + 1, placement)
                               : !place_after_call(call, operands, true, placement))
            return false;
    return true;
}

/* The last resort for a tail call into another file: end the span at the jump, and say so. */
static int end_at_jump(const struct code *code, struct point jump, struct placement *placement,
                       struct error *error)
{
    if (jump.insn->cost == PROBE_UNSAFE)
        return fail(error, "it ends in a tail call at %#" PRIx64 " that is not safe to probe",
                    jump.insn->address);
    struct callee to = binary_callee(code->binary, jump.insn);
    const char *callee = to.import
                             ?: to.address ? binary_describe(code->binary, to.address)
                                           : "an unknown function";
    placement->caveat = arena_printf(
        &code->binary->arena, "it ends in a tail call to %s, whose time is not included", callee);
    placement_add(code, placement, jump);
    return 0;
}

int place_exits(struct code *code, struct operands operands, bool shared,
                struct placement *placement, struct error *error)
{
    struct exits exits = {.operands = operands, .placement = placement, .error = error};
    if (place_exits_of(&exits, code, shared) < 0)
        return -1;
    size_t before = placement->points.len;
    if (!exits.unfollowed.len || place_in_callers(code, operands, 0, placement))
        return 0;
    placement->points.len = before;
    vec_each(jump, &exits.unfollowed)
        if (end_at_jump(code, *jump, placement, error) < 0)
            return -1;
    return 0;
}

int place_jump_out(const struct spot *jump, struct operands operands, struct placement *placement,
                   struct error *error)
{
    size_t before = placement->points.len;
    if (place_in_callers(jump->code, operands, 0, placement))
        return 0;
    placement->points.len = before;
    struct point point = point_at_call(jump->node, operands);
    point.early = true;
    return end_at_jump(jump->code, point, placement, error);
}

bool place_in_callee(const struct code *code, const struct node *call, struct operands operands,
                     struct placement *placement)
{
    struct error ignored;
    struct placement found = {0};
    struct exits exits = {.operands = operands, .placement = &found, .error = &ignored};
    const struct code *callee = code_callee(code->binary, &call->insn);
    if (!callee || callee->traits->stack_moves || place_exits_of(&exits, callee, false) < 0 ||
        exits.unfollowed.len || exits.visited.len > 1)
        return false;
    /* Where calls leave the return address in a register, it is surely there only at the return. */
    vec_each(point, &found.points)
        if (!arch->return_address.loads && point->insn->flow != FLOW_RETURN)
            return false;
    vec_each(point, &found.points) {
        struct gct_operand *left = &point->operands.at[SLOT_LEFT];
        *left = arch->return_address;
        if (left->loads) {
            left->reg = point->frame.reg;
            left->offset += point->frame.offset - arch->call_pushes;
        }
        point->operands.at[SLOT_RIGHT] = (struct gct_operand){
            .reg = GCT_REG_NONE, .offset = (int64_t)insn_end(&call->insn), .size = 8};
        point->tests_return = true;
        placement_add(code, placement, *point);
    }
    return true;
}
