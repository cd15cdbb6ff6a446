/* Which x86-64 instructions the kernel can probe, and at what cost. */
#include "arch/x86/x86.h"

/* The kernel refuses some prefixes, and one refusal fails a whole multi link. */
static bool has_safe_prefixes(const ZydisDecodedInstruction *info)
{
    bool transfers = info->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    for (size_t i = 0; i < info->raw.prefix_count; i++) {
        uint8_t prefix = info->raw.prefixes[i].value;
        bool safe = (prefix & 0xf0) == 0x40 || info->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
                    (prefix == 0x66 && info->mnemonic == ZYDIS_MNEMONIC_NOP) ||
                    (transfers && (prefix == 0xf2 || prefix == 0xf3)) ||
                    (prefix == 0x67 && info->opcode == 0xe8); /* from linker relaxation */
        if (!safe)
            return false;
    }
    return true;
}

/*
 * The kernel accepts instructions that it then gets wrong: syscall and pushf kill the target, some
 * VEX forms compute wrong results, rep fires once per byte, and the optimised probe on a five-byte
 * NOP is reported to overwrite the red zone. So only what is listed here is ever probed.
 */
enum probe_cost x86_probe_cost(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || !has_safe_prefixes(info) ||
        info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return PROBE_UNSAFE;
    for (size_t i = 0; i < info->operand_count_visible; i++)
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            general(decoded->operands[i].reg.value) == GCT_REG_NONE)
            return PROBE_UNSAFE;
    if (is_jcc(info))
        return PROBE_EMULATED;

    switch (info->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        /* Longer NOPs are emulated only by recent kernels, which optimise five and ten bytes. */
        return info->length == 1 ? PROBE_EMULATED : info->length % 5 ? PROBE_STEPPED : PROBE_UNSAFE;
    case ZYDIS_MNEMONIC_PUSH:
        return (info->opcode & 0xf8) == 0x50 ? PROBE_EMULATED : PROBE_STEPPED;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP:
        return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? PROBE_EMULATED
                                                                         : PROBE_STEPPED;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_NOT:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_XOR:
        return PROBE_STEPPED;
    default:
        return PROBE_UNSAFE;
    }
}
