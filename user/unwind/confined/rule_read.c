#include "unwind/confined/rule_read.h"

#include <dwarf.h>
#include <stdlib.h>

#include "arch/arch.h"

static struct place at_register(uint64_t number, uint64_t offset)
{
    return (struct place){.offset = (int32_t)offset,
                          .base = number < arch->register_count ? arch->from_dwarf[number]
                                                                : BASE_UNKNOWN};
}

/* Understands the expressions that compilers write, also for realigned and signal frames. */
static struct place read_place(const Dwarf_Op *ops, size_t count, bool is_address)
{
    const struct place unknown = {.base = BASE_UNKNOWN};
    struct place place = unknown;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom == DW_OP_call_frame_cfa) {
            place = (struct place){.base = BASE_FRAME};
        } else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
            place = at_register(op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
            is_address &= op->atom == DW_OP_bregx;
        } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            place = at_register(op->atom - (uint64_t)DW_OP_breg0, op->number);
        } else if (op->atom == DW_OP_plus_uconst && !place.load) {
            place.offset = (int32_t)((uint64_t)place.offset + op->number);
        } else if (op->atom == DW_OP_deref && !place.load) {
            place.load = true;
        } else if (op->atom == DW_OP_stack_value) {
            is_address = false;
        } else {
            return unknown;
        }
    }
    if (is_address && place.load)
        return unknown;
    place.load |= is_address;
    return place;
}

/* False if the row says that the register is unchanged or undefined. */
static bool read_register(Dwarf_Frame *row, int number, struct place *place)
{
    Dwarf_Op room[3], *ops;
    size_t count = 0;
    bool failed = dwarf_frame_register(row, number, room, &ops, &count) != 0;
    *place = failed || !count ? (struct place){.base = BASE_UNKNOWN} : read_place(ops, count, true);
    return failed || count;
}

/* Where a call leaves the return address in a register, a function need not save it. */
static bool is_still_in_register(Dwarf_Frame *row, int number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    return number < arch->register_count &&
           dwarf_frame_register(row, number, room, &ops, &count) == 0 && !ops;
}

static struct frame_rule read_row(Dwarf_Frame *row)
{
    struct frame_rule rule = {0};
    Dwarf_Op *ops;
    size_t count;
    bool interrupted = false;
    int return_column = dwarf_frame_info(row, NULL, NULL, &interrupted);
    if (return_column < 0 || dwarf_frame_cfa(row, &ops, &count) != 0 || !count)
        return rule;
    rule.frame = read_place(ops, count, false);
    rule.kind = interrupted ? FRAME_INTERRUPTED : FRAME_CALLED;
    if (is_still_in_register(row, return_column))
        rule.return_address = at_register((uint64_t)return_column, 0);
    else if (!read_register(row, return_column, &rule.return_address))
        rule.kind = FRAME_OUTERMOST;
    for (int number = 0; number < arch->register_count; number++) {
        struct place place;
        if (arch->from_dwarf[number] != arch->stack_pointer && read_register(row, number, &place)) {
            place.of = arch->from_dwarf[number];
            rule.saved[rule.saved_count++] = place;
        }
    }
    return rule;
}

struct frame_rule rule_read(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Frame *row;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &row) != 0)
        return (struct frame_rule){.kind = FRAME_UNKNOWN};
    struct frame_rule rule = read_row(row);
    free(row);
    return rule;
}
