/* What the files that implement arch.h for x86-64 share. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/known.h"
#include "arch/x86/registers.h"

struct decoded {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The members of struct arch that have these names. */
bool x86_decode(struct machine_code code, uint64_t address, struct insn *insn);
uint32_t x86_opposite(uint32_t condition);
bool x86_jump_table(struct machine_code code, const struct insn *run, size_t count,
                    struct jump_table *table);
void x86_scan_references(struct arena *arena, struct machine_code code, uint64_t target,
                         bool absolute_too, u64_vec *places);
void x86_scan_constants(struct arena *arena, struct machine_code code, int32_t constant,
                        u64_vec *places);
bool x86_parse_register(const char **text, struct gct_operand *operand);
size_t x86_usdt_argument_length(const char *arguments);
bool x86_parse_usdt_operand(const char *text, struct gct_operand *operand);

bool x86_read(struct machine_code code, uint64_t address, struct decoded *decoded);
enum probe_cost x86_probe_cost(const struct decoded *decoded);

static inline bool is_jcc(const ZydisDecodedInstruction *info)
{
    return info->meta.category == ZYDIS_CATEGORY_COND_BR &&
           (info->opcode & 0xf0) == (info->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70);
}

/* The number of the general register that this one is a part of, or GCT_REG_NONE. */
static inline uint8_t general(ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
               : GCT_REG_NONE;
}

static inline bool is_high_byte(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}
