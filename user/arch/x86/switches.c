/* The jump tables that compilers write for x86-64. */
#include "arch/x86/x86.h"

#define TABLE_REACH 8 /* instructions between loading a table's entry and jumping to it */

/*
 * Finds `movslq (base,index,4)` before the jump, or an absolute `table(,index,8)` in or before it.
 */
bool x86_jump_table(struct machine_code code, const struct insn *run, size_t count,
                    struct jump_table *table)
{
    for (size_t i = count; i-- > 0 && count - i <= TABLE_REACH;) {
        struct decoded decoded;
        if (!x86_read(code, run[i].address, &decoded) || !decoded.info.operand_count_visible)
            continue;
        const ZydisDecodedOperand *last = &decoded.operands[decoded.info.operand_count_visible - 1];
        if (last->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (last->mem.scale == 8 && last->mem.base == ZYDIS_REGISTER_NONE) {
            *table = (struct jump_table){.address = (uint64_t)last->mem.disp.value,
                                         .entry_size = 8,
                                         .count = JUMP_TABLE_MAX_ENTRIES};
            return true;
        }
        if (last->mem.scale == 4 && decoded.info.mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
            *table = (struct jump_table){.base_index = i,
                                         .base_register = general(last->mem.base),
                                         .entry_size = 4,
                                         .count = JUMP_TABLE_MAX_ENTRIES,
                                         .relative = true,
                                         .is_signed = true};
            return table->base_register != GCT_REG_NONE;
        }
        if (i + 1 == count)
            return false;
    }
    return false;
}
