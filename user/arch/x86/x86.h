/* What the files that implement arch.h for x86-64 share. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/arch.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15
};

struct decoded {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode(struct machine_code code, uint64_t address, struct decoded *decoded);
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
