#include "plan/place.h"

#include <inttypes.h>

#include "plan/points.h"

#define MAX_TAIL_CALLS 8 /* functions whose exits one span may need */
#define MAX_STACK_CHECK 8

uint32_t place_skip_unless(const struct node *from, const struct node *to)
{
    if (!from->insn.taken || from->insn.target == insn_end(&from->insn))
        return 0;
    return to->insn.address == from->insn.target ? insn_opposite(from->insn.taken)
                                                 : from->insn.taken;
}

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
    const struct node *start = spot->type == SPOT_FUNCTION ? true_start(spot->code) : spot->node;
    if (!start)
        return fail(error, "its first instruction is inside a loop, and no call of it was found");
    if (spot->type == SPOT_FUNCTION ? !point_slide(spot->code, start, &point)
                                    : point.insn->cost == PROBE_UNSAFE)
        return no_safe_place(error, spot->node);
    if (spot->returns_to)
        point.return_distance = (int32_t)(spot->returns_to - point.insn->address);
    placement_add(spot->code, placement, point);
    return 0;
}

/* Covers every way into `node` with an emulated instruction before it, or fails. */
static bool hoist(const struct code *code, const struct node *node, struct point point, int *steps,
                  struct placement *placement)
{
    if (node == code->entry || !node->previous.len)
        return false;
    vec_each(previous, &node->previous) {
        const struct insn *insn = &(*previous)->insn;
        if (++*steps > MAX_SLIDE || (*previous)->loop || insn_is_work(insn) ||
            !operands_survive(&point.operands, insn))
            return false;
        struct point before = point;
        before.insn = insn;
        before.frame.offset += insn->stack_delta;
        if (insn->moves_stack || point.frame.reg != arch.stack_pointer)
            before.frame = frames_at(binary_frames(code->binary), insn->address);
        if (before.frame.reg == GCT_REG_NONE ||
            (insn->cost != PROBE_EMULATED && (*previous)->next.len > 1))
            return false;
        before.skip_if = place_skip_unless(*previous, node);
        if (insn->cost == PROBE_EMULATED)
            placement_add(code, placement, before);
        else if (!hoist(code, *previous, before, steps, placement))
            return false;
    }
    return true;
}

struct exits {
    struct operands operands;
    struct placement *placement;
    u64_vec visited;
    VEC(struct point) unfollowed; /* tail calls that lead out of sight */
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
    size_t before = exits->placement->points.len;
    int steps = 0;
    if (!code->opaque && hoist(code, node, point, &steps, exits->placement))
        return 0;
    exits->placement->points.len = before;
    if (node->insn.cost == PROBE_UNSAFE)
        return no_safe_place(exits->error, node);
    placement_add(code, exits->placement, point);
    return 0;
}

/* A tail-called function returns on its caller's behalf, so its exits are the span's too. */
static int place_exits_of(struct exits *exits, const struct code *code, bool shared)
{
    struct binary *binary = code->binary;
    if (!u64_vec_add(&binary->arena, &exits->visited, code->entry->insn.address))
        return 0;
    vec_each(node, &code->nodes) {
        if (node->insn.flow == FLOW_RETURN && place_return(exits, code, node, shared) < 0)
            return -1;
        if (!node->leaves)
            continue;
        uint64_t target = binary_callee(binary, &node->insn).address;
        struct error ignored;
        const struct code *callee =
            target && !exits->placement->frameless && exits->visited.len < MAX_TAIL_CALLS
                ? code_at(binary, target, &ignored)
                : NULL;
        if (callee && place_exits_of(exits, callee, true) < 0)
            return -1;
        if (!callee) {
            struct point point = point_at_call(node, exits->operands);
            point.shared = shared;
            point.early = true;
            vec_push(&binary->arena, &exits->unfollowed, point);
        }
    }
    return 0;
}

/* The first cheap instruction after the call returns. False if that would be inside a new loop. */
static bool place_after_call(const struct code *code, const struct node *call,
                             struct operands operands, bool shared, struct placement *placement)
{
    const struct node *next = node_falls_to(call);
    if (!next)
        return true; /* it never returns */
    struct point point = {.operands = operands,
                          .frame = {arch.stack_pointer, 0},
                          .shared = shared || node_is_join(code, next)};
    if ((next->loop && next->loop != call->loop) || !point_slide(code, next, &point))
        return false;
    placement_add(code, placement, point);
    return true;
}

/*
 * Where the function's callers in this file carry on. False if there are none, or one has no place.
 */
static bool place_in_callers(struct code *code, struct operands operands, int depth,
                             struct placement *placement)
{
    struct located callers = {0};
    struct error ignored;
    if (depth > 2 || locate_callers(code, &callers, &ignored) < 0 || !callers.spots.len)
        return false;
    vec_each(call, &callers.spots)
        if (call->node->leaves
                ? !place_in_callers(call->code, operands, depth + 1, placement)
                : !place_after_call(call->code, call->node, operands, true, placement))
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

static int place_exits(struct code *code, struct operands operands, bool shared,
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

int place_finish(const struct spot *spot, struct operands operands, struct placement *placement,
                 struct error *error)
{
    if (spot->type == SPOT_USDT)
        return place_start(spot, operands, placement, error);
    if (spot->type == SPOT_FUNCTION)
        return place_exits(spot->code, operands, false, placement, error);
    if (!spot->node->leaves && place_after_call(spot->code, spot->node, operands, false, placement))
        return 0;

    uint64_t target = binary_callee(spot->code->binary, &spot->node->insn).address;
    struct code *callee = target ? code_at(spot->code->binary, target, error) : NULL;
    if (callee)
        return place_exits(callee, operands, true, placement, error);
    if (!spot->node->leaves)
        return fail(error, "the call at %#" PRIx64 " returns straight into a loop",
                    spot->node->insn.address);
    size_t before = placement->points.len;
    if (place_in_callers(spot->code, operands, 0, placement))
        return 0;
    placement->points.len = before;
    struct point jump = point_at_call(spot->node, operands);
    jump.early = true;
    return end_at_jump(spot->code, jump, placement, error);
}
