#include "binary/dwarf/cfi.h"

#include <dwarf.h>

#include "arch/arch.h"

#define MAX_PROGRAM (1U << 20)
#define MAX_REGISTER 255
#define MAX_REMEMBERED 64

/* r: a register; n: a number; b: a block; a digit: that many bytes. */
static const char *const operands[DW_CFA_advance_loc] = {
    [DW_CFA_nop] = "",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rn",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rr",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "rn",
    [DW_CFA_def_cfa_register] = "r",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "rb",
    [DW_CFA_offset_extended_sf] = "rn",
    [DW_CFA_def_cfa_sf] = "rn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "rn",
    [DW_CFA_val_offset_sf] = "rn",
    [DW_CFA_val_expression] = "rb",
    [DW_CFA_GNU_args_size] = "n",
    [DW_CFA_GNU_negative_offset_extended] = "rn",
};

static bool skip(struct bytes *bytes, uint64_t count)
{
    if (count > bytes->size)
        return false;
    *bytes = (struct bytes){bytes->at + count, bytes->size - count};
    return true;
}

static bool take_number(struct bytes *bytes, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < bytes->size && 7 * i < 64; i++) {
        *number |= (uint64_t)(bytes->at[i] & 0x7f) << 7 * i;
        if (!(bytes->at[i] & 0x80))
            return skip(bytes, i + 1);
    }
    return false;
}

bool cfi_skip_block(struct bytes *bytes)
{
    uint64_t length;
    return take_number(bytes, &length) && skip(bytes, length);
}

static bool take_operand(struct bytes *program, char form)
{
    uint64_t number;
    if (form == 'b')
        return cfi_skip_block(program);
    if (form == 'r' || form == 'n')
        return take_number(program, &number) && (form == 'n' || number <= MAX_REGISTER);
    return skip(program, (uint64_t)(form - '0'));
}

bool cfi_is_modest(struct bytes program)
{
    int remembered = 0;
    if (program.size > MAX_PROGRAM)
        return false;
    while (program.size) {
        uint8_t opcode = *program.at;
        skip(&program, 1);
        const char *form = (opcode & 0xc0) == DW_CFA_offset ? "n" : "";
        if (opcode < COUNT_OF(operands) && opcode != arch.own_cfi_opcode)
            form = operands[opcode];
        remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
        if (!form || remembered > MAX_REMEMBERED)
            return false;
        for (; *form; form++)
            if (!take_operand(&program, *form))
                return false;
    }
    return true;
}
