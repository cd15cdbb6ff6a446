#include "plan/own_count.h"

#include "plan/points.h"
#include "plan/spots.h"

/* What a register holds: an address in the file, after so many loads and with an offset added. */
struct chain {
    bool known;
    struct own_count loads;
    int64_t offset;
};

static struct chain copied(const struct gct_operand *source, const struct chain *registers)
{
    struct chain chain = {.known = source->reg == GCT_REG_BIAS};
    if (source->reg < GCT_GENERAL_REGS)
        chain = registers[source->reg];
    chain.known &= source->size != 0;
    chain.offset = (int64_t)((uint64_t)chain.offset + (uint64_t)source->offset);
    if (!chain.known || !source->loads)
        return chain;
    if (chain.loads.loads == OWN_COUNT_MAX_LOADS)
        return (struct chain){0};
    chain.loads.offsets[chain.loads.loads++] = chain.offset;
    chain.loads.size = source->size;
    chain.offset = 0;
    return chain;
}

/* Follows a function that has no branch and no call from its entry to its return. */
static struct own_count returned_by(const struct code *code)
{
    struct chain registers[GCT_GENERAL_REGS] = {0};
    const struct node *node = code->entry;
    for (int steps = 0; node && node->insn.flow == FLOW_NEXT && steps < MAX_SLIDE; steps++) {
        struct chain value = copied(&node->insn.source, registers);
        for (uint8_t reg = 0; reg < GCT_GENERAL_REGS; reg++)
            if (insn_writes(&node->insn, reg))
                registers[reg] = value;
        node = node_falls_to(node);
    }
    const struct chain *result = &registers[code->traits->convention->result];
    return node && node->insn.flow == FLOW_RETURN && result->known && !result->offset
               ? result->loads
               : (struct own_count){0};
}

static struct own_count variable_at(uint64_t address, uint64_t size)
{
    bool is_number = size == sizeof(uint32_t) || size == sizeof(uint64_t);
    return (struct own_count){
        .loads = is_number, .size = is_number ? (uint8_t)size : 0, .offsets = {(int64_t)address}};
}

static struct own_count find(struct binary *binary, const struct count_locator *locator)
{
    if (locator->variable) {
        symbol_vec found = find_symbols(binary, locator->variable);
        return found.len == 1 && found.at->type == STT_OBJECT
                   ? variable_at(found.at->address, found.at->size)
                   : (struct own_count){0};
    }
    struct error ignored;
    struct located function = {0}, increments = {0};
    if (locate_function(binary, locator->returned_by ?: locator->in, false, &function, &ignored) ||
        function.spots.len != 1)
        return (struct own_count){0};
    if (locator->returned_by)
        return returned_by(function.spots.at->code);
    const code_vec host = {&function.spots.at->code, 1, 1};
    if (locate_increment(binary, locator->increment, &host, &increments, &ignored) < 0 ||
        !increments.spots.len)
        return (struct own_count){0};
    const struct insn *increment = &increments.spots.at->node->insn;
    return variable_at(increment->refers, increment->stored.size);
}

void own_count_draft(struct draft *draft, const struct profile *profile)
{
    struct own_count *count = &draft->plan->own_count;
    for (size_t i = 0; !count->loads && i < profile->own_count.len; i++) {
        *count = find(draft->binary, &profile->own_count.at[i]);
        count->resets = profile->own_count.at[i].resets;
    }
}
