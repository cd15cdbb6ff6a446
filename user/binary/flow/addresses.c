#include "binary/flow/addresses.h"

#include <string.h>

#define STATE_EFFORT 8 /* steps charged for a new state, to bound the memory used */

/* What the registers hold on every path to an instruction. Each is in at most one of the sets. */
struct state {
    register_set addresses, numbers;
    register_set pointers; /* what was loaded from the address in `values` */
    uint64_t values[GCT_GENERAL_REGS];
};

struct joining {
    struct code *code;
    struct bytes got;
    uint64_t got_address;
};

static bool has(register_set set, uint8_t reg)
{
    return set & register_bit(reg);
}

static void keep_only(struct state *state, register_set kept)
{
    state->addresses &= kept;
    state->numbers &= kept;
    state->pointers &= kept;
}

static struct gct_operand resolved(const struct state *state, struct gct_operand operand)
{
    if (operand.size && has(state->addresses, operand.reg) &&
        (operand.loads || operand.size == sizeof(uint64_t))) {
        operand.offset = (int64_t)((uint64_t)operand.offset + state->values[operand.reg]);
        operand.reg = GCT_REG_BIAS;
    }
    return operand;
}

/* Turns a GOT load of the address of one of the file's own variables into that address. */
static struct gct_operand without_got(const struct joining *joining, struct gct_operand source)
{
    struct binary *binary = joining->code->binary;
    uint64_t slot = (uint64_t)source.offset, skipped = slot - joining->got_address, address;
    if (source.reg != GCT_REG_BIAS || !source.loads || source.size != sizeof(address) ||
        skipped >= joining->got.size || joining->got.size - skipped < sizeof(address) ||
        imports_at(binary_imports(binary), slot))
        return source;
    memcpy(&address, joining->got.at + skipped, sizeof(address));
    /* Variables lie after the GOT. Other slots are empty, or hold a thread-local one's offset. */
    if (address < joining->got_address)
        return source;
    return (struct gct_operand){
        .reg = GCT_REG_BIAS, .offset = (int64_t)address, .size = source.size};
}

static void step(const struct joining *joining, struct state *state, const struct insn *insn)
{
    struct gct_operand source = without_got(joining, resolved(state, insn->source));
    bool is_whole = source.size == sizeof(uint64_t);
    bool copies_pointer =
        is_whole && !source.loads && !source.offset && has(state->pointers, source.reg);
    uint64_t value = copies_pointer ? state->values[source.reg] : (uint64_t)source.offset;
    keep_only(state, ~insn->writes);
    if (!source.size)
        return;
    register_set to = register_bit(insn->destination);
    state->values[insn->destination] = value;
    if (copies_pointer || (source.reg == GCT_REG_BIAS && source.loads && is_whole))
        state->pointers |= to;
    else if (source.reg == GCT_REG_BIAS && !source.loads)
        state->addresses |= to;
    else if (source.reg == GCT_REG_NONE && !source.loads)
        state->numbers |= to;
}

/* Keeps only the registers on which both paths agree. Returns whether any was dropped. */
static bool meet(struct state *state, const struct state *other)
{
    register_set known = state->addresses | state->numbers | state->pointers;
    register_set agreed = (state->addresses & other->addresses) |
                          (state->numbers & other->numbers) | (state->pointers & other->pointers);
    for (uint8_t reg = 0; reg < GCT_GENERAL_REGS; reg++)
        if (has(agreed, reg) && state->values[reg] != other->values[reg])
            agreed &= ~register_bit(reg);
    keep_only(state, agreed);
    return agreed != known;
}

static void resolve(const struct state *state, struct gct_operand *operand, struct insn *insn)
{
    if (!operand->size || !has(state->addresses, operand->reg))
        return;
    *operand = resolved(state, *operand);
    if (operand->reg == GCT_REG_BIAS)
        insn->refers = (uint64_t)operand->offset;
}

static void describe(const struct joining *joining, const struct state *state, struct insn *insn)
{
    insn->sets_header = insn->stored.size && has(state->numbers, insn->stored_register) &&
                        insn->stored.reg != arch->stack_pointer && !insn->stored.offset &&
                        !has(state->addresses, insn->stored.reg);
    if (insn->sets_header)
        insn->refers = state->values[insn->stored_register];
    resolve(state, &insn->source, insn);
    resolve(state, &insn->loaded, insn);
    struct gct_operand direct = without_got(joining, insn->source);
    if (direct.loads != insn->source.loads) {
        insn->source = direct;
        insn->refers = (uint64_t)direct.offset;
        insn->loaded = (struct gct_operand){0};
    }
    resolve(state, &insn->stored, insn);
    if (insn->pointer.size && has(state->pointers, insn->pointer.reg))
        insn->refers = state->values[insn->pointer.reg];
}

/* The next instruction of a block, which control enters only at its start; or NULL. */
static struct node *next_in_block(const struct code *code, const struct node *node)
{
    return node->next.len == 1 && !node_is_join(code, *node->next.at) ? *node->next.at : NULL;
}

/* Finds the state at the start of each block. False if that is more work than the file may take. */
static bool find_states(struct arena *arena, const struct joining *joining, struct state **states)
{
    const struct code *code = joining->code;
    node_vec pending = {0};
    vec_each(node, &code->nodes) {
        if (node != code->entry && (node->previous.len || node->insn.padding))
            continue;
        states[node->index] = arena_new(arena, struct state);
        vec_push(arena, &pending, node);
    }
    while (pending.len) {
        const struct node *last = pending.at[--pending.len];
        struct state state = *states[last->index];
        for (const struct node *node = last; node; node = next_in_block(code, node)) {
            step(joining, &state, &(last = node)->insn);
            if (!binary_spend(code->binary, 1))
                return false;
        }
        vec_each(next, &last->next) {
            struct state **known = &states[(*next)->index];
            if (!binary_spend(code->binary, *known ? 1 : STATE_EFFORT))
                return false;
            if (*known && !meet(*known, &state))
                continue;
            if (!*known)
                *(*known = arena_new(arena, struct state)) = state;
            vec_push(arena, &pending, *next);
        }
    }
    return true;
}

void addresses_join(struct code *code)
{
    struct arena scratch = {0};
    struct state **states = arena_array(&scratch, struct state *, code->nodes.len);
    struct joining joining = {.code = code};
    joining.got = elf_file_section_bytes(code->binary->file, ".got", &joining.got_address);
    bool found = find_states(&scratch, &joining, states);
    vec_each(start, &code->nodes) {
        struct state *state = found ? states[start->index] : NULL;
        for (struct node *node = start; state && node; node = next_in_block(code, node)) {
            describe(&joining, state, &node->insn);
            step(&joining, state, &node->insn);
        }
    }
    arena_release(&scratch);
}
