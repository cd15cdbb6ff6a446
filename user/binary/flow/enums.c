/* Understands one shape: a bounds check, then a jump through a table to code returning a name. */
#include "binary/flow/enums.h"

#include "binary/flow/values.h"

#define MAX_NAMES 256
#define MAX_RUN 16 /* instructions before the jump, and in one case */

struct dispatch {
    struct jump_table table;
    uint64_t last; /* the highest number that has an entry */
};

/* Copies the only path from the entry to the first computed jump. Returns its length, or 0. */
static size_t read_run(const struct code *code, struct insn run[MAX_RUN])
{
    const struct node *way[MAX_RUN] = {NULL};
    vec_each(node, &code->nodes)
        if (!*way && node->insn.flow == FLOW_JUMP && !node->insn.target)
            *way = node;
    size_t count = *way != NULL;
    for (; count && way[count - 1] != code->entry; count++) {
        if (count == MAX_RUN || way[count - 1]->previous.len != 1)
            return 0;
        way[count] = *way[count - 1]->previous.at;
    }
    for (size_t i = 0; i < count; i++)
        run[i] = way[count - 1 - i]->insn;
    return count;
}

/* Arithmetic before the table is read would shift every name to another number. */
static bool keeps_numbers(const struct insn *insn)
{
    const struct gct_operand *source = &insn->source;
    register_set written = insn->writes & ~register_bit(arch->stack_pointer);
    if (!(written & ~register_bit(insn->destination)) && source->size)
        return !source->loads && (source->reg >= GCT_GENERAL_REGS || !source->offset);
    return !written;
}

static bool find_dispatch(const struct code *code, struct dispatch *dispatch)
{
    struct insn run[MAX_RUN];
    struct jump_table *table = &dispatch->table;
    size_t count = read_run(code, run);
    if (!count ||
        !arch->jump_table(elf_file_code(code->binary->file, run->address), run, count, table))
        return false;

    size_t checks = 0, load = table->address ? count - 1 : table->base_index;
    uint64_t compared = 0;
    for (size_t i = 0; i < load; i++) {
        if (!keeps_numbers(&run[i]))
            return false;
        if (run[i].flow == FLOW_BRANCH) {
            dispatch->last = compared;
            checks++;
        } else if (!run[i].writes) {
            compared = run[i].refers;
        }
    }
    if (checks != 1 || !dispatch->last || dispatch->last >= MAX_NAMES)
        return false;
    return table->address || value_constant(code, code_node(code, run[load].address),
                                            table->base_register, &table->address);
}

/* The string constant that the code from here returns without a branch, or NULL. */
static const char *name_returned(const struct code *code, const struct node *node)
{
    const uint8_t result = code->traits->convention()->result;
    const struct node *after_write = node;
    for (size_t i = 0; node->insn.flow != FLOW_RETURN; i++) {
        if (i == MAX_RUN || node->next.len != 1)
            return NULL;
        const struct insn *insn = &node->insn;
        node = node->next.at[0];
        if (insn_writes(insn, result))
            after_write = insn->source.size ? code_node(code, insn->address) : NULL;
    }
    if (!after_write)
        return NULL;

    /* Cases share their return, so the value is taken where this case sets it. */
    const struct insn *insn = &after_write->insn;
    bool writes = insn_writes(insn, result);
    uint8_t reg = writes ? insn->source.reg : result;
    uint64_t address = (uint64_t)insn->source.offset;
    if (writes && (insn->source.loads || (reg < GCT_GENERAL_REGS && address)))
        return NULL;
    if (reg < GCT_GENERAL_REGS && !value_constant(code, after_write, reg, &address))
        return NULL;
    return elf_file_string(code->binary->file, address);
}

int enums_read(struct arena *arena, const struct code *code, string_vec *names, struct error *error)
{
    struct dispatch dispatch = {0};
    if (!find_dispatch(code, &dispatch))
        return fail(error, "the function that gives the names is not a switch from 0");
    for (uint64_t number = 0; number <= dispatch.last; number++) {
        const struct node *node = code_table_entry(code, &dispatch.table, number);
        const char *name = node ? name_returned(code, node) : NULL;
        if (!name)
            return fail(error, "the function that gives the names returns no constant for %u",
                        (unsigned)number);
        vec_push(arena, names, name);
    }
    return 0;
}
