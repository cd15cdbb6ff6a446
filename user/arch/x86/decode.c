/* Describes an x86-64 instruction as a struct insn. */
#include "arch/x86/x86.h"

#include <stdlib.h>

#define BIT(reg) (1U << (reg))
#define CALLER_SAVED \
    (BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RSI) | BIT(RDI) | BIT(R8) | BIT(R9) | BIT(R10) | BIT(R11))

/*
 * A condition has a bit for each state of the flags in which it holds. States are numbered by CF,
 * PF, ZF, SF and OF as bits 0 to 4, as in bpf/arch/x86/registers.h.
 */
static uint32_t truth_table(unsigned condition)
{
    const uint32_t cf = 0xaaaaaaaa, pf = 0xcccccccc, zf = 0xf0f0f0f0, sf = 0xff00ff00,
                   of = 0xffff0000;
    const uint32_t tables[] = {of, cf, zf, cf | zf, sf, pf, sf ^ of, zf | (sf ^ of)};
    return condition & 1 ? ~tables[condition / 2] : tables[condition / 2];
}

uint32_t x86_opposite(uint32_t condition)
{
    return ~condition;
}

static enum flow flow_of(const ZydisDecodedInstruction *info)
{
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return info->mnemonic == ZYDIS_MNEMONIC_UD2 || info->mnemonic == ZYDIS_MNEMONIC_INT3 ||
                       info->mnemonic == ZYDIS_MNEMONIC_HLT
                   ? FLOW_TRAP
                   : FLOW_NEXT;
    }
}

static void describe_operands(const struct decoded *decoded, struct insn *insn)
{
    for (size_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            if (written)
                insn->writes |= register_bit(general(operand->reg.value));
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            insn->stores |= written;
            insn->sets_header = written && decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV &&
                                decoded->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                                general(operand->mem.base) != RSP &&
                                operand->mem.index == ZYDIS_REGISTER_NONE &&
                                !operand->mem.disp.value;
            if (operand->mem.base == ZYDIS_REGISTER_RIP)
                insn->refers = insn_end(insn) + (uint64_t)operand->mem.disp.value;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            if (operand->imm.is_relative)
                insn->target = insn_end(insn) + operand->imm.value.u;
            else if (!insn->refers)
                insn->refers = operand->imm.value.u;
        }
    }
}

static bool adds_one(const struct decoded *decoded)
{
    const ZydisDecodedOperand *by = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_INC ||
           (mnemonic == ZYDIS_MNEMONIC_ADD && by->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            by->imm.value.u == 1);
}

static void describe_pointer(const struct decoded *decoded, struct insn *insn)
{
    const ZydisDecodedOperand *from = &decoded->operands[0];
    if (insn->flow != FLOW_CALL)
        return;
    if (from->type == ZYDIS_OPERAND_TYPE_REGISTER)
        insn->pointer = (struct gct_operand){.reg = general(from->reg.value), .size = 8};
    else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY && from->mem.index == ZYDIS_REGISTER_NONE)
        insn->pointer = (struct gct_operand){
            .reg = general(from->mem.base), .offset = from->mem.disp.value, .loads = 1, .size = 8};
}

static void describe_stack(const struct decoded *decoded, struct insn *insn)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    if (insn->flow == FLOW_CALL) {
        insn->writes = CALLER_SAVED;
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
        insn->stack_delta = mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : 8;
    } else if (insn->writes & BIT(RSP)) {
        bool by_constant = (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
                           operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                           labs(operands[1].imm.value.s) < 1 << 20;
        insn->moves_stack = !by_constant;
        if (by_constant)
            insn->stack_delta =
                (int32_t)operands[1].imm.value.s * (mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
    }
}

static void describe_copy(const struct decoded *decoded, struct insn *insn)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    if (decoded->info.operand_count_visible != 2 || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        general(to->reg.value) == GCT_REG_NONE || to->size < 32)
        return;
    struct gct_operand source = {.reg = GCT_REG_NONE, .size = (uint8_t)(to->size / 8)};
    source.is_signed = mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD;
    bool is_lea = mnemonic == ZYDIS_MNEMONIC_LEA;

    if (mnemonic == ZYDIS_MNEMONIC_XOR) {
        if (from->type != ZYDIS_OPERAND_TYPE_REGISTER || from->reg.value != to->reg.value)
            return;
    } else if (!is_lea && !source.is_signed && mnemonic != ZYDIS_MNEMONIC_MOV &&
               mnemonic != ZYDIS_MNEMONIC_MOVZX) {
        return;
    } else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        source.offset = from->imm.value.s;
    } else if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        source.reg = general(from->reg.value);
        source.size = (uint8_t)(from->size / 8);
        if (source.reg == GCT_REG_NONE || is_high_byte(from->reg.value))
            return;
    } else {
        if (from->mem.index != ZYDIS_REGISTER_NONE ||
            (decoded->info.attributes & ZYDIS_ATTRIB_HAS_SEGMENT))
            return;
        bool relative = from->mem.base == ZYDIS_REGISTER_RIP;
        source.reg = relative ? GCT_REG_BIAS : general(from->mem.base);
        source.offset = relative ? (int64_t)insn->refers : from->mem.disp.value;
        source.loads = !is_lea;
        if (!is_lea)
            source.size = (uint8_t)(from->size / 8);
    }
    insn->destination = general(to->reg.value);
    insn->source = source;
}

/* As an operand that would read it. Its size is 0 if no operand can say it. */
static struct gct_operand memory_of(const struct decoded *decoded,
                                    const ZydisDecodedOperand *operand, const struct insn *insn)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    /* A bit's number can lead beyond the operand, and a pop moves its own base. */
    if (insn->flow != FLOW_NEXT || insn->slow || insn->stack_delta || insn->padding ||
        info->meta.category == ZYDIS_CATEGORY_BITBYTE ||
        operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE ||
        (info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT) || info->address_width != 64 ||
        operand->size > 512)
        return (struct gct_operand){0};
    bool relative = operand->mem.base == ZYDIS_REGISTER_RIP;
    return (struct gct_operand){
        .reg = relative ? GCT_REG_BIAS : general(operand->mem.base),
        .offset = (int64_t)((relative ? insn_end(insn) : 0) + (uint64_t)operand->mem.disp.value),
        .loads = 1,
        .size = (uint8_t)(operand->size / 8)};
}

static uint8_t whole_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !is_high_byte(operand->reg.value)
               ? general(operand->reg.value)
               : GCT_REG_NONE;
}

static void describe_memory(const struct decoded *decoded, struct insn *insn)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        insn->stored = (struct gct_operand){.reg = RSP, .offset = -8, .loads = 1, .size = 8};
        insn->stored_register = whole_register(&operands[0]);
        return;
    }
    if (insn->stores)
        insn->stored = memory_of(decoded, &operands[0], insn);
    if (insn->stored.size && decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV)
        insn->stored_register = whole_register(&operands[1]);
    for (size_t i = 0; !insn->stores && i < decoded->info.operand_count_visible; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (operands[i].actions & ZYDIS_OPERAND_ACTION_READ))
            insn->loaded = memory_of(decoded, &operands[i], insn);
}

bool x86_read(struct machine_code code, uint64_t address, struct decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t skipped = address - code.address;
    return skipped < code.size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes + skipped, code.size - skipped,
                                               &decoded->info, decoded->operands));
}

bool x86_decode(struct machine_code code, uint64_t address, struct insn *insn)
{
    struct decoded decoded;
    if (!x86_read(code, address, &decoded))
        return false;
    const ZydisDecodedInstruction *info = &decoded.info;
    *insn = (struct insn){
        .address = address,
        .length = info->length,
        .flow = (uint8_t)flow_of(info),
        .cost = (uint8_t)x86_probe_cost(&decoded),
        .taken = is_jcc(info) ? truth_table(info->opcode & 0xf) : 0,
        .slow = info->meta.category == ZYDIS_CATEGORY_SYSCALL ||
                info->meta.category == ZYDIS_CATEGORY_STRINGOP,
        .stored_register = GCT_REG_NONE,
        .increments = adds_one(&decoded),
        .padding = info->mnemonic == ZYDIS_MNEMONIC_NOP || info->mnemonic == ZYDIS_MNEMONIC_INT3,
    };
    describe_operands(&decoded, insn);
    describe_stack(&decoded, insn);
    describe_copy(&decoded, insn);
    describe_memory(&decoded, insn);
    describe_pointer(&decoded, insn);
    return true;
}
