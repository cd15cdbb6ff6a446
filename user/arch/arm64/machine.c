/* The facts about arm64 that are plain data. */
#include <elf.h>

#include "arch/arm64/arm64.h"

const struct arch arm64_arch = {
    .name = "arm64",

    .elf_machine = EM_AARCH64,
    .slot_relocations = {R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT},
    .library_directory = "/usr/lib/aarch64-linux-gnu",
    .alignment = INSN_SIZE,
    .register_count = XSP + 1,
    .from_dwarf = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
    .splits_addresses = true,

    .c_convention = {.arguments = {0, 1, 2, 3, 4, 5, 6, 7},
                     .count = 8,
                     .result = 0,
                     .task = GCT_REG_NONE},
    .preserved = 0x7ffU << 19,
    .stack_pointer = XSP,
    .call_pushes = 0,
    .return_address = {.reg = X30, .size = 8},
    .signature_bits = UINT64_MAX << 48,
    /* x29 and x30 can be saved anywhere in the frame, so this gives only a lower bound for it.
     */
    .frame_pointer = X29,
    .from_frame_pointer = {.frame = 16, .return_address = 8, .outer_pointer = 0},

    .breakpoint = {0xa0, 0x00, 0x20, 0xd4}, /* brk #5 */
    .breakpoint_size = INSN_SIZE,
    .usdt_instruction = "a NOP",
    .usdt_cost = PROBE_STEPPED,

    .decode = arm64_decode,
    .opposite = arm64_opposite,
    .jump_table = arm64_jump_table,
    .scan_references = arm64_scan_references,
    .scan_constants = arm64_scan_constants,
    .parse_register = arm64_parse_register,
    .usdt_argument_length = arm64_usdt_argument_length,
    .parse_usdt_operand = arm64_parse_usdt_operand,
};
