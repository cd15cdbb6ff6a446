#include "plan/points.h"

#include <inttypes.h>

#include "binary/flow/values.h"

bool operands_survive(const struct operands *operands, const struct insn *insn)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (!value_survives(insn, &operands->at[i]))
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

bool point_slide(const struct code *code, const struct node *node, struct point *point)
{
    struct point here = *point;
    bool found = false;
    for (int steps = 0; steps < MAX_SLIDE; steps++) {
        const struct insn *insn = here.insn = &node->insn;
        /* Failing that, a return is best: the enclosing span may need the same one. */
        if (insn->cost == PROBE_EMULATED ||
            (insn->cost == PROBE_STEPPED && (!found || insn->flow == FLOW_RETURN))) {
            *point = here;
            found = true;
        }
        const struct node *next = node_falls_to(node);
        if (insn->cost == PROBE_EMULATED || insn->flow != FLOW_NEXT || insn->slow ||
            insn->moves_stack || !next || node_is_join(code, next) ||
            !operands_survive(&here.operands, insn))
            break;
        here.frame.offset -= insn->stack_delta;
        node = next;
    }
    return found;
}

struct frame frame_on_entry(void)
{
    return (struct frame){arch.stack_pointer, arch.call_pushes};
}

struct point point_at_call(const struct node *node, struct operands operands)
{
    struct point point = {
        .insn = &node->insn, .operands = operands, .frame = frame_on_entry(), .enters = true};
    if (node->leaves) {
        point.skip_if = node->insn.taken ? insn_opposite(node->insn.taken) : 0;
    } else {
        point.frame.offset = 0;
        point.return_distance = node->insn.length;
    }
    return point;
}
