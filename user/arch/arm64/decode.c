/*
 * Describes an arm64 instruction as a struct insn. Only plain arithmetic, loads, stores and
 * branches may be probed: the kernel refuses many of the rest, and one refusal fails a whole multi
 * link.
 */
#include "arch/arm64/arm64.h"

#define STUB_REACH 16 /* bytes between a stub's load and its jump */

static bool vector_writes_register(uint32_t word)
{
    uint32_t operation = field(word, 16, 3);
    bool converts = fits(word, 0x5f200000, 0x1e000000) || fits(word, 0x5f20fc00, 0x1e200000);
    bool into_vector = operation == 2 || operation == 3 || operation == 7;
    return (converts && !into_vector) || fits(word, 0xbfe0ec00, 0x0e002c00); /* smov, umov */
}

/* Few SVE instructions write a general register, but it is safe to assume that each does. */
static void describe_scalable(uint32_t word, struct insn *insn)
{
    bool adds_lengths = fits(word, 0xffa0f000, 0x04205000); /* addvl */
    insn->writes = register_bit(adds_lengths ? rd(word) : or_zero(rd(word)));
    insn->stores = field(word, 29, 3) == 7;
}

/* The slot in the GOT, if this jump is the end of a linker's stub; or else 0. */
static uint64_t slot_of_stub(struct machine_code code, uint64_t jump)
{
    for (uint64_t at = jump - INSN_SIZE; jump - at <= STUB_REACH; at -= INSN_SIZE) {
        uint32_t page, load;
        if (!word_at(code, at, &load) || !word_at(code, at - INSN_SIZE, &page))
            break;
        if (is_pointer_load(load) && rd(load) == X17 && rn(load) == X16)
            return is_adrp(page) && rd(page) == X16
                       ? address_made(at - INSN_SIZE, page) + field(load, 10, 12) * sizeof(uint64_t)
                       : 0;
    }
    return 0;
}

bool arm64_decode(struct machine_code code, uint64_t address, struct insn *insn)
{
    uint32_t word;
    if (!word_at(code, address, &word))
        return false;
    *insn = (struct insn){.address = address, .length = INSN_SIZE, .stored_register = GCT_REG_NONE};
    if (fits(word, 0x1c000000, 0x10000000)) {
        arm64_describe_immediate(word, insn);
    } else if (fits(word, 0x1c000000, 0x14000000)) {
        if (!arm64_describe_control(word, insn))
            return false;
    } else if (fits(word, 0x0a000000, 0x08000000)) {
        arm64_describe_memory(word, insn);
    } else if (fits(word, 0x0e000000, 0x0a000000)) {
        arm64_describe_registers(word, insn);
    } else if (fits(word, 0x0e000000, 0x0e000000)) {
        insn->writes = vector_writes_register(word) ? register_bit(or_zero(rd(word))) : 0;
    } else if (fits(word, 0x1e000000, 0x04000000) || fits(word, 0x9e000000, 0x80000000)) {
        describe_scalable(word, insn);
    } else if (word <= UINT16_MAX) { /* udf */
        insn->flow = FLOW_TRAP;
        insn->padding = !word;
    } else {
        return false;
    }
    insn->moves_stack = insn_writes(insn, XSP) && !insn->stack_delta;
    if (insn->flow == FLOW_JUMP && !insn->target && rn(word) == X17)
        insn->refers = slot_of_stub(code, address);
    return true;
}
