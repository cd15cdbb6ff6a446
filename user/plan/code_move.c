#include "plan/code_move.h"

#include "plan/locate/spots.h"

/* The one variable that a function loads, or 0. */
static uint64_t variable_read_by(struct binary *binary, uint64_t function)
{
    struct error ignored;
    const struct code *code = code_at(binary, function, &ignored);
    u64_vec variables = {0};
    for (size_t i = 0; code && i < code->nodes.len; i++)
        if (code->nodes.at[i].insn.refers && code->nodes.at[i].insn.source.loads)
            u64_vec_add(&binary->arena, &variables, code->nodes.at[i].insn.refers);
    return variables.len == 1 ? *variables.at : 0;
}

void code_move_draft(struct draft *draft, const struct code_move *move)
{
    struct binary *binary = draft->binary;
    struct plan *plan = draft->plan;
    GElf_Shdr header;
    if (!move->setting ||
        (move->if_section && !elf_file_section(binary->file, move->if_section, &header)))
        return;
    plan->moving_setting = arena_strdup(&plan->arena, move->setting);
    symbol_vec found = find_symbols(binary, move->until);
    if (found.len == 1)
        plan->started_flag = found.at->type == STT_OBJECT
                                 ? found.at->address
                                 : variable_read_by(binary, found.at->address);
}
