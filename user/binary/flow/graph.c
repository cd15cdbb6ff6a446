#include "binary/flow/graph.h"

#include <stdlib.h>

void code_vec_add(struct arena *arena, code_vec *functions, struct code *code)
{
    vec_each(known, functions)
        if (*known == code)
            return;
    vec_push(arena, functions, code);
}

static int locate_node(const void *key, const void *element)
{
    const uint64_t *address = key;
    const struct insn *insn = &((const struct node *)element)->insn;
    return (*address >= insn_end(insn)) - (*address < insn->address);
}

struct node *code_node(const struct code *code, uint64_t address)
{
    return code->nodes.len ? bsearch(&address, code->nodes.at, code->nodes.len, sizeof(struct node),
                                     locate_node)
                           : NULL;
}

struct node *node_falls_to(const struct node *node)
{
    vec_each(next, &node->next)
        if ((*next)->insn.address == insn_end(&node->insn))
            return *next;
    return NULL;
}

struct node *code_table_entry(const struct code *code, const struct jump_table *table,
                              uint64_t index)
{
    uint64_t entry = 0;
    if (index >= table->count ||
        !elf_file_read(code->binary->file, table->address + index * table->entry_size, &entry,
                       table->entry_size))
        return NULL;
    uint64_t sign = table->is_signed ? UINT64_C(1) << (8 * table->entry_size - 1) : 0;
    uint64_t distance = ((entry ^ sign) - sign) << table->shift;
    uint64_t target = table->relative ? (table->origin ?: table->address) + distance : entry;
    struct node *node = code_node(code, target);
    return node && node->insn.address == target ? node : NULL;
}
