/* Describes arm64's branches, traps and system instructions. */
#include "arch/arm64/arm64.h"
#include "gctrace/arch/arm64.h"

/* x0 to x18, and the link register. */
#define CALLER_SAVED (0x7ffffU | 1U << X30)
#define ALWAYS 14 /* the first of the two conditions that always hold */

static uint32_t on_flags(uint32_t condition)
{
    const uint32_t v = 0xaaaa, c = 0xcccc, z = 0xf0f0, n = 0xff00;
    const uint32_t tables[] = {z, c, n, v, c & ~z, ~(n ^ v), ~(n ^ v) & ~z};
    return (condition & 1 ? ~tables[condition / 2] : tables[condition / 2]) & GCT_ARM64_STATES;
}

static uint32_t on_register(uint32_t word, enum gct_arm64_state state, uint32_t bit)
{
    return (field(word, 24, 1) ? 0xaaaaU : 0x5555U) | (uint32_t)state << GCT_ARM64_STATE_SHIFT |
           (uint32_t)rd(word) << GCT_ARM64_REGISTER_SHIFT | bit << GCT_ARM64_BIT_SHIFT;
}

uint32_t arm64_opposite(uint32_t condition)
{
    return condition ^ GCT_ARM64_STATES;
}

static void describe_branch(uint32_t word, struct insn *insn)
{
    insn->flow = FLOW_BRANCH;
    if (fits(word, 0xff000010, 0x54000000) && field(word, 0, 4) < ALWAYS) {
        insn->taken = on_flags(field(word, 0, 4));
    } else if (fits(word, 0x7e000000, 0x34000000) && rd(word) != XSP) {
        insn->taken = on_register(word, word >> 31 ? GCT_ARM64_WHOLE : GCT_ARM64_LOW_HALF, 0);
    } else if (fits(word, 0x7e000000, 0x36000000) && rd(word) != XSP) {
        uint32_t bit = field(word, 31, 1) << 5 | field(word, 19, 5);
        insn->taken = on_register(word, GCT_ARM64_SINGLE_BIT, bit);
        insn->refers = UINT64_C(1) << bit;
    }
    insn->cost = insn->taken ? PROBE_EMULATED : PROBE_UNSAFE;
}

/*
 * The kernel refuses the forms that authenticate their pointer. Some kernels emulate `blr x30` in
 * the wrong order, and so jump to the new return address.
 */
static void describe_indirect(uint32_t word, struct insn *insn)
{
    static const uint8_t flows[8] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_TRAP,
                                     FLOW_TRAP, FLOW_TRAP, FLOW_TRAP,   FLOW_TRAP};
    bool is_plain = fits(word, 0xff9ffc1f, 0xd61f0000) && rn(word) != XSP;
    insn->flow = flows[field(word, 21, 3)];
    if (insn->flow == FLOW_RETURN && is_plain && rn(word) != X30)
        insn->flow = FLOW_JUMP;
    if (insn->flow == FLOW_CALL || insn->flow == FLOW_JUMP)
        insn->pointer = (struct gct_operand){.reg = or_zero(rn(word)), .size = 8};
    if (is_plain && insn->flow != FLOW_TRAP && !(insn->flow == FLOW_CALL && rn(word) == X30))
        insn->cost = PROBE_EMULATED;
}

/* Pointer authentication and BTI are hints. A probe on one would move it to another address. */
static void describe_hint(uint32_t number, struct insn *insn)
{
    insn->padding = number == 0;
    insn->cost = insn->padding ? PROBE_STEPPED : PROBE_UNSAFE;
    insn->slow = number == 2 || number == 3;           /* wfe, wfi */
    if (number == 7 || (number >= 24 && number <= 31)) /* xpaclri; paciasp and its like */
        insn->writes = register_bit(X30);
    else if (number >= 8 && number <= 15) /* pacia1716 and its like */
        insn->writes = register_bit(X17);
}

static bool describe_system(uint32_t word, struct insn *insn)
{
    if (fits(word, 0xffe0001f, 0xd4000001)) { /* svc */
        insn->slow = insn->stores = true;
        insn->writes = register_bit(0);
    } else if (fits(word, 0xff000000, 0xd4000000)) { /* brk, hlt */
        insn->flow = FLOW_TRAP;
    } else if (fits(word, 0xfffff01f, 0xd503201f)) {
        describe_hint(field(word, 5, 7), insn);
    } else if (fits(word, 0xfffff0ff, 0xd503305f)) { /* clrex */
        insn->exclusive = EXCLUSIVE_STORE;
    } else if (fits(word, 0xffe00000, 0xd5200000)) { /* mrs */
        insn->writes = register_bit(or_zero(rd(word)));
    } else {
        insn->stores = fits(word, 0xfff80000, 0xd5080000); /* dc zva is among these */
        return fits(word, 0xffe00000, 0xd5000000);
    }
    return true;
}

bool arm64_describe_control(uint32_t word, struct insn *insn)
{
    insn->target = direct_target(insn->address, word);
    if (fits(word, 0x7c000000, 0x14000000)) {
        insn->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        insn->cost = PROBE_EMULATED;
    } else if (insn->target) {
        describe_branch(word, insn);
    } else if (fits(word, 0xfe000000, 0xd6000000)) {
        describe_indirect(word, insn);
    } else {
        return describe_system(word, insn);
    }
    insn->writes = insn->flow == FLOW_CALL ? CALLER_SAVED : 0;
    return true;
}
