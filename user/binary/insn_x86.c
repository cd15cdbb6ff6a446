/* Decodes x86-64, and knows which instructions the kernel can probe. */
#include "binary/insn_x86.h"

#include <stdlib.h>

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

#define BIT(reg) (1U << (reg))
#define CALLER_SAVED \
    (BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RSI) | BIT(RDI) | BIT(R8) | BIT(R9) | BIT(R10) | BIT(R11))

/*
 * In assembly, so that no compiler option puts an instruction in front. The second is a load,
 * because recent kernels emulate a move between registers.
 */
void gctrace_emulated_sample(void);
void gctrace_stepped_sample(void);
__asm__(".pushsection .text\n"
        "gctrace_emulated_sample: push %rbx; pop %rbx; ret\n"
        "gctrace_stepped_sample: mov (%rsp), %rax; ret\n"
        ".popsection");

const struct arch arch = {
    .samples = {gctrace_emulated_sample, gctrace_stepped_sample},
    .name = "x86-64",
    .elf_machine = EM_X86_64,
    .stack_pointer = RSP,
    .result = RAX,
    .goroutine = R14,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .call_pushes = 8,
    .from_dwarf = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15},
    .slot_relocations = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT},
    .breakpoint = 0xcc,
};

struct decoded {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(struct bytes bytes, struct decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return bytes.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.at, bytes.size,
                                                             &decoded->info, decoded->operands));
}

static bool is_jcc(const ZydisDecodedInstruction *info)
{
    return info->meta.category == ZYDIS_CATEGORY_COND_BR &&
           (info->opcode & 0xf0) == (info->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70);
}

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
static enum probe_cost probe_cost(const struct decoded *decoded)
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
        /* Longer ones are emulated only by recent kernels, which optimise five and ten bytes. */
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

/* States are numbered by CF, PF, ZF, SF and OF as bits 0 to 4, as in vmlinux/x86/registers.h. */
static uint32_t truth_table(unsigned condition)
{
    const uint32_t cf = 0xaaaaaaaa, pf = 0xcccccccc, zf = 0xf0f0f0f0, sf = 0xff00ff00,
                   of = 0xffff0000;
    const uint32_t tables[] = {of, cf, zf, cf | zf, sf, pf, sf ^ of, zf | (sf ^ of)};
    return condition & 1 ? ~tables[condition / 2] : tables[condition / 2];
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
            if (written && general(operand->reg.value) != GCT_REG_NONE)
                insn->writes |= BIT(general(operand->reg.value));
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

static bool increments_global(const struct decoded *decoded)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *by = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    bool by_one = mnemonic == ZYDIS_MNEMONIC_INC ||
                  (mnemonic == ZYDIS_MNEMONIC_ADD && by->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                   by->imm.value.u == 1);
    return by_one && to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RIP;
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

bool insn_decode(struct bytes bytes, uint64_t address, struct insn *insn)
{
    struct decoded decoded;
    if (!decode(bytes, &decoded))
        return false;
    const ZydisDecodedInstruction *info = &decoded.info;
    *insn = (struct insn){
        .address = address,
        .length = info->length,
        .flow = (uint8_t)flow_of(info),
        .cost = (uint8_t)probe_cost(&decoded),
        .taken = is_jcc(info) ? truth_table(info->opcode & 0xf) : 0,
        .slow = info->meta.category == ZYDIS_CATEGORY_SYSCALL ||
                info->meta.category == ZYDIS_CATEGORY_STRINGOP,
        .increments = increments_global(&decoded),
        .padding = info->mnemonic == ZYDIS_MNEMONIC_NOP || info->mnemonic == ZYDIS_MNEMONIC_INT3,
    };
    describe_operands(&decoded, insn);
    describe_stack(&decoded, insn);
    describe_copy(&decoded, insn);
    return true;
}

/*
 * Finds `movslq (base,index,4)` before the jump, or an absolute `table(,index,8)` in or before it.
 */
bool insn_jump_table(const struct elf_file *file, const struct insn *run, size_t count,
                     struct jump_table *table)
{
    for (size_t i = count; i-- > 0;) {
        struct decoded decoded;
        if (!decode(elf_file_bytes(file, run[i].address), &decoded) ||
            !decoded.info.operand_count_visible)
            continue;
        const ZydisDecodedOperand *last = &decoded.operands[decoded.info.operand_count_visible - 1];
        if (last->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        if (last->mem.scale == 8 && last->mem.base == ZYDIS_REGISTER_NONE) {
            *table =
                (struct jump_table){.address = (uint64_t)last->mem.disp.value, .entry_size = 8};
            return true;
        }
        if (last->mem.scale == 4 && decoded.info.mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
            *table = (struct jump_table){
                .base_index = i, .base_register = general(last->mem.base), .entry_size = 4};
            return table->base_register != GCT_REG_NONE;
        }
        if (i + 1 == count)
            return false;
    }
    return false;
}
