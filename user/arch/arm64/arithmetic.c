/* Describes the instructions of arm64 that compute in general registers. */
#include "arch/arm64/arm64.h"

static uint8_t width_of(uint32_t word)
{
    return word >> 31 ? 8 : 4;
}

static void copy(struct insn *insn, uint8_t to, struct gct_operand source)
{
    if (to >= XSP)
        return;
    insn->destination = to;
    insn->source = source;
}

static void copy_constant(uint32_t word, uint64_t value, struct insn *insn)
{
    int64_t number = width_of(word) == 8 ? (int64_t)value : (int32_t)(uint32_t)value;
    insn->refers = (uint64_t)number;
    copy(insn, rd(word),
         (struct gct_operand){.reg = GCT_REG_NONE, .offset = number, .size = width_of(word)});
}

/* Instructions that set the flags cannot write the stack pointer. */
static uint8_t result_unless_flags(uint32_t word, bool sets_flags)
{
    return sets_flags ? or_zero(rd(word)) : rd(word);
}

static void describe_addition(uint32_t word, struct insn *insn)
{
    int32_t amount = (int32_t)(field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0));
    bool subtracts = field(word, 30, 1), sets_flags = field(word, 29, 1);
    uint8_t to = result_unless_flags(word, sets_flags);
    insn->writes = register_bit(to);
    insn->refers = sets_flags && subtracts ? (uint64_t)amount : 0;
    insn->increments = !subtracts && amount == 1 && to == rn(word);
    amount = subtracts ? -amount : amount;
    if (to == XSP && rn(word) == XSP)
        insn->stack_delta = amount;
    copy(insn, to, (struct gct_operand){.reg = rn(word), .offset = amount, .size = width_of(word)});
}

/* A run of ones, rotated within an element, which repeats across the register. */
static uint64_t pattern_of(uint32_t word)
{
    uint32_t ones = field(word, 10, 6), lengths = field(word, 22, 1) << 6 | (~ones & 63);
    if (lengths < 2)
        return 0;
    unsigned size = 1U << (31 - __builtin_clz(lengths)), turn = field(word, 16, 6) & (size - 1);
    uint64_t element = UINT64_MAX >> (63 - (ones & (size - 1)));
    if (turn)
        element = (element >> turn | element << (size - turn)) & UINT64_MAX >> (64 - size);
    for (; size < 64; size *= 2)
        element |= element << size;
    return width_of(word) == 8 ? element : (uint32_t)element;
}

static void describe_logic(uint32_t word, struct insn *insn)
{
    enum {
        AND,
        OR,
        XOR,
        AND_WITH_FLAGS
    } operation = field(word, 29, 2);
    insn->writes = register_bit(result_unless_flags(word, operation == AND_WITH_FLAGS));
    insn->refers = pattern_of(word);
    if (operation == OR && rn(word) == XSP)
        copy_constant(word, insn->refers, insn);
    else if (operation == AND && (insn->refers == UINT8_MAX || insn->refers == UINT16_MAX))
        copy(insn, rd(word),
             (struct gct_operand){.reg = or_zero(rn(word)), .size = insn->refers >> 8 ? 2 : 1});
}

static void describe_wide_move(uint32_t word, struct insn *insn)
{
    enum {
        INVERTS,
        ZEROES = 2,
        KEEPS
    } operation = field(word, 29, 2);
    uint64_t value = (uint64_t)field(word, 5, 16) << (16 * field(word, 21, 2));
    if (operation != KEEPS)
        copy_constant(word, operation == ZEROES ? value : ~value, insn);
}

/* sxtb, uxth and their like take a whole number of bytes from the bottom of a register. */
static void describe_bit_field(uint32_t word, struct insn *insn)
{
    uint32_t bits = field(word, 10, 6) + 1;
    if (!field(word, 29, 1) && !field(word, 16, 6) && (bits == 8 || bits == 16 || bits == 32))
        copy(insn, rd(word),
             (struct gct_operand){.reg = or_zero(rn(word)),
                                  .size = (uint8_t)(bits / 8),
                                  .is_signed = !field(word, 30, 1)});
}

void arm64_describe_immediate(uint32_t word, struct insn *insn)
{
    enum {
        ADDITION = 2,
        TAGGED,
        LOGIC,
        WIDE_MOVE,
        BIT_FIELD
    } class = field(word, 23, 3);
    insn->writes = register_bit(class == TAGGED ? rd(word) : or_zero(rd(word)));
    insn->cost = class == TAGGED ? PROBE_UNSAFE : PROBE_STEPPED;
    if (class < ADDITION) {
        uint64_t address = address_made(insn->address, word);
        insn->cost = PROBE_EMULATED;
        insn->refers = is_adr(word) ? address : 0;
        copy(insn, rd(word),
             (struct gct_operand){.reg = GCT_REG_BIAS, .offset = (int64_t)address, .size = 8});
    } else if (class == ADDITION) {
        describe_addition(word, insn);
    } else if (class == LOGIC) {
        describe_logic(word, insn);
    } else if (class == WIDE_MOVE) {
        describe_wide_move(word, insn);
    } else if (class == BIT_FIELD) {
        describe_bit_field(word, insn);
    }
}

void arm64_describe_registers(uint32_t word, struct insn *insn)
{
    bool is_extended = fits(word, 0x1fe00000, 0x0b200000);
    /* ccmp; and rmif and setf8, which lie among the additions with carry */
    bool only_flags = fits(word, 0x1fe00000, 0x1a400000) ||
                      (fits(word, 0x3fe00000, 0x3a000000) && field(word, 10, 6));
    bool authenticates = fits(word, 0x5fff0000, 0x5ac10000);
    if (!only_flags)
        insn->writes = register_bit(result_unless_flags(word, !is_extended || field(word, 29, 1)));
    insn->cost = authenticates ? PROBE_UNSAFE : PROBE_STEPPED;
    if (fits(word, 0x7fe0ffe0, 0x2a0003e0)) /* mov */
        copy(insn, rd(word),
             (struct gct_operand){.reg = or_zero(rm(word)), .size = width_of(word)});
}
