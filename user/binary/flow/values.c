#include "binary/flow/values.h"

#define MAX_VISITS 20000

bool value_constant(const struct code *code, const struct node *node, uint8_t reg, uint64_t *value)
{
    struct question {
        const struct node *node;
        uint8_t reg;
    };
    if (!binary_spend(code->binary, code->nodes.len / 256))
        return false;
    struct arena scratch = {0};
    register_set *asked = arena_array(&scratch, register_set, code->nodes.len);
    VEC(struct question) pending = {0};
    vec_push(&scratch, &pending, {node, reg});

    bool found = false, agreed = true;
    for (size_t visits = 0; agreed && pending.len; visits++) {
        struct question question = pending.at[--pending.len];
        if (asked[question.node->index] & register_bit(question.reg))
            continue;
        asked[question.node->index] |= register_bit(question.reg);
        agreed = question.node != code->entry && visits < MAX_VISITS &&
                 binary_spend(code->binary, question.node->previous.len);
        vec_each(previous, &question.node->previous) {
            const struct insn *insn = &(*previous)->insn;
            const struct gct_operand *source = &insn->source;
            if (!insn_writes(insn, question.reg)) {
                vec_push(&scratch, &pending, {*previous, question.reg});
            } else if (!source->size || source->loads ||
                       (source->reg < GCT_GENERAL_REGS && source->offset)) {
                agreed = false;
            } else if (source->reg < GCT_GENERAL_REGS) {
                vec_push(&scratch, &pending, {*previous, source->reg});
            } else {
                agreed &= !found || *value == (uint64_t)source->offset;
                *value = (uint64_t)source->offset;
                found = true;
            }
        }
    }
    arena_release(&scratch);
    return found && agreed;
}

bool value_survives(const struct insn *insn, const struct gct_operand *operand)
{
    return !operand->size ||
           (!insn_writes(insn, operand->reg) && !(operand->loads && insn->stores));
}

bool value_substitute(struct gct_operand *operand, const struct gct_operand *source)
{
    if (!source->size)
        return false;
    if (!operand->loads && !operand->offset) {
        struct gct_operand wanted = *operand;
        *operand = *source;
        if (wanted.size <= source->size) {
            operand->size = wanted.size;
            operand->is_signed = wanted.is_signed;
        }
        return true;
    }
    if (source->size != sizeof(uint64_t) || (source->loads && operand->loads != 1))
        return false;
    operand->reg = source->reg;
    if (source->loads) {
        operand->inner_offset = (int32_t)operand->offset;
        operand->offset = source->offset;
        operand->loads = 2;
    } else {
        operand->offset = (int64_t)((uint64_t)operand->offset + (uint64_t)source->offset);
    }
    return true;
}

bool value_before(const struct insn *insn, struct gct_operand *operand)
{
    return !operand->size || !insn_writes(insn, operand->reg) ||
           value_substitute(operand, &insn->source);
}
