/* What the files that implement insn.h for x86-64 share. */
#pragma once

#include <Zydis/Zydis.h>

#include "binary/insn.h"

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
