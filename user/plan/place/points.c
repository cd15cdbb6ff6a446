#include "plan/place/points.h"

#include <inttypes.h>

#include "binary/flow/stack.h"
#include "binary/flow/values.h"

#define MAX_HOIST_VISITS 256 /* on all the ways together */

bool operands_before(const struct code *code, const struct insn *insn, struct operands *operands)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (!value_before(code, insn, &operands->at[i]))
            return false;
    return true;
}

uint32_t place_skip_unless(const struct node *from, const struct node *to)
{
    if (!from->insn.taken || from->insn.target == insn_end(&from->insn))
        return 0;
    return to->insn.address == from->insn.target ? arch->opposite(from->insn.taken)
                                                 : from->insn.taken;
}

bool placement_is_cheap(const struct placement *placement, size_t first)
{
    for (size_t i = first; i < placement->points.len; i++)
        if (placement->points.at[i].insn->cost != PROBE_EMULATED)
            return false;
    return true;
}

void placement_add(const struct code *code, struct placement *placement, struct point point)
{
    vec_push(&code->binary->arena, &placement->points, point);
}

int no_safe_place(struct error *error, const struct node *node)
{
    return fail(error, "no instruction near %#" PRIx64 " is safe to probe", node->insn.address);
}

struct slide {
    struct point point;
    struct operands copies; /* see value_after() */
    /* After the stack pointer moves by an unknown amount, the frame is found from .eh_frame. */
    bool anchored;
    int32_t from_anchor;
};

static bool carry_frame(const struct code *code, const struct node *node, struct slide *slide)
{
    struct frame *frame = &slide->point.frame;
    if (frame->reg == GCT_REG_NONE)
        return true;
    if (node->insn.moves_stack && !slide->anchored) {
        int32_t depth;
        if (!stack_depth_at(code, node, &depth))
            return false;
        slide->anchored = true;
        slide->from_anchor = frame->offset - depth;
    }
    if (slide->anchored)
        *frame = frames_at(binary_frames(code->binary), insn_end(&node->insn));
    frame->offset += slide->anchored ? slide->from_anchor : -node->insn.stack_delta;
    return frame->reg != GCT_REG_NONE;
}

static bool slide_over(const struct code *code, const struct node *node, struct slide *slide)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (!value_after(code, &node->insn, &slide->point.operands.at[i], &slide->copies.at[i]))
            return false;
    return carry_frame(code, node, slide);
}

bool point_slide(const struct code *code, const struct node *node, bool joins, struct point *point)
{
    struct slide slide = {.point = *point};
    bool found = false;
    for (int steps = 0; steps < MAX_SLIDE; steps++) {
        const struct insn *insn = slide.point.insn = &node->insn;
        /* With no emulated instruction, prefer a return: the enclosing span may probe it too. */
        if (insn->cost == PROBE_EMULATED ||
            (insn->cost == PROBE_STEPPED && (!found || insn->flow == FLOW_RETURN))) {
            *point = slide.point;
            found = true;
        }
        const struct node *next = node_falls_to(node);
        if (insn->cost == PROBE_EMULATED || insn->flow != FLOW_NEXT || insn->slow || !next ||
            (node_is_join(code, next) && (!joins || next->loop)) || !slide_over(code, node, &slide))
            break;
        slide.point.shared |= node_is_join(code, next);
        node = next;
    }
    return found;
}

/* Moves a point back to `node`. The point's frame, if it has one, must be the function's own. */
static bool move_back(const struct code *code, const struct node *node, struct point *point)
{
    const struct insn *insn = point->insn = &node->insn;
    if (node->loop || insn_is_work(insn) || !operands_before(code, insn, &point->operands) ||
        (insn->cost != PROBE_EMULATED && node->next.len + node->leaves > 1))
        return false;
    if (point->frame.reg == GCT_REG_NONE)
        return true;
    point->frame.offset += insn->stack_delta;
    if (insn->moves_stack || point->frame.reg != arch->stack_pointer)
        point->frame = frames_at(binary_frames(code->binary), insn->address);
    return point->frame.reg != GCT_REG_NONE;
}

static bool hoist(const struct code *code, const struct node *node, const struct point *point,
                  int distance, int *visits, struct placement *placement)
{
    if (node == code->entry || !node->previous.len || distance == MAX_SLIDE)
        return false;
    vec_each(previous, &node->previous) {
        struct point before = *point;
        if (++*visits > MAX_HOIST_VISITS || !move_back(code, *previous, &before))
            return false;
        before.skip_if = place_skip_unless(*previous, node);
        if (before.insn->cost == PROBE_EMULATED)
            placement_add(code, placement, before);
        else if (!hoist(code, *previous, &before, distance + 1, visits, placement))
            return false;
    }
    return true;
}

bool point_hoist(const struct code *code, const struct node *node, struct point point,
                 struct placement *placement)
{
    size_t before = placement->points.len;
    int visits = 0;
    if (!code->opaque && hoist(code, node, &point, 0, &visits, placement))
        return true;
    placement->points.len = before;
    return false;
}

bool point_step_back(const struct code *code, const struct node *node, struct point *point)
{
    for (int steps = 0; steps < MAX_SLIDE && node->previous.len == 1 && node != code->entry;
         steps++) {
        node = *node->previous.at;
        if (node->insn.flow != FLOW_NEXT || !move_back(code, node, point))
            break;
        if (node->insn.cost != PROBE_UNSAFE)
            return true;
    }
    return false;
}

struct frame frame_on_entry(void)
{
    return (struct frame){arch->stack_pointer, arch->call_pushes};
}

struct point point_at_call(const struct node *node, struct operands operands)
{
    struct point point = {
        .insn = &node->insn, .operands = operands, .frame = frame_on_entry(), .enters = true};
    if (node->leaves) {
        point.skip_if = node->insn.taken ? arch->opposite(node->insn.taken) : 0;
    } else {
        point.frame.offset = 0;
        point.return_distance = node->insn.length;
    }
    return point;
}
