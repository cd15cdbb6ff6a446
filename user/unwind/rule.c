#include "unwind/rule.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"

#define BASE_FRAME GCT_GENERAL_REGS
#define BASE_UNKNOWN (GCT_GENERAL_REGS + 1)

static struct place at_register(uint64_t number, uint64_t offset)
{
    return (struct place){.offset = (int32_t)offset,
                          .base =
                              number < GCT_GENERAL_REGS ? arch.from_dwarf[number] : BASE_UNKNOWN};
}

/*
 * Understands the expressions that compilers write, those of realigned and signal frames included.
 */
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
    return number < GCT_GENERAL_REGS &&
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
    for (int number = 0; number < GCT_GENERAL_REGS; number++) {
        struct place place;
        if (arch.from_dwarf[number] != arch.stack_pointer && read_register(row, number, &place)) {
            place.of = arch.from_dwarf[number];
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

struct frame_rule rule_of_frame_pointer(void)
{
    uint8_t pointer = arch.frame_pointer;
    return (struct frame_rule){
        .kind = FRAME_CALLED,
        .frame = {.base = pointer, .offset = arch.from_frame_pointer.frame},
        .return_address = {.base = pointer,
                           .offset = arch.from_frame_pointer.return_address,
                           .load = true},
        .saved_count = 1,
        .saved = {{.base = pointer,
                   .offset = arch.from_frame_pointer.outer_pointer,
                   .load = true,
                   .of = pointer}},
    };
}

static bool evaluate(const struct place *place, const struct captured *thread,
                     const struct cursor *cursor, uint64_t frame, uint64_t *value)
{
    if (place->base >= BASE_UNKNOWN)
        return false;
    uint64_t sum =
        (place->base == BASE_FRAME ? frame : cursor->regs[place->base]) + (uint64_t)place->offset;
    uint64_t offset = sum - thread->regs[arch.stack_pointer];
    if (!place->load)
        *value = sum;
    else if (offset < thread->stack_size && thread->stack_size - offset >= sizeof(*value))
        memcpy(value, thread->stack + offset, sizeof(*value));
    else
        return false;
    return true;
}

bool rule_apply(const struct frame_rule *rule, const struct captured *thread, struct cursor *cursor)
{
    struct cursor caller = *cursor;
    uint64_t frame;
    /* A function can have an empty frame only where a call puts nothing on the stack. */
    uint64_t lowest = cursor->regs[arch.stack_pointer] + (arch.call_pushes != 0);
    if (!evaluate(&rule->frame, thread, cursor, 0, &frame) || frame < lowest ||
        !evaluate(&rule->return_address, thread, cursor, frame, &caller.pc))
        return false;
    /*
     * In an epilogue the row still names the slots of registers that have been popped. Those lie
     * below the copy, and the registers hold the caller's values already.
     */
    for (const struct place *place = rule->saved; place < rule->saved + rule->saved_count; place++)
        evaluate(place, thread, cursor, frame, &caller.regs[place->of]);
    caller.regs[arch.stack_pointer] = frame;
    *cursor = caller;
    return true;
}
