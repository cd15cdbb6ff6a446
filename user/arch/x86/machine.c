/* The facts about x86-64 that are plain data. */
#include <elf.h>

#include "arch/x86/x86.h"

const struct arch x86_arch = {
    .name = "x86-64",

    .elf_machine = EM_X86_64,
    .slot_relocations = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT},
    .library_directory = "/usr/lib/x86_64-linux-gnu",
    .alignment = 1,
    .register_count = R15 + 1,
    .from_dwarf = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15},

    .c_convention = {.arguments = {RDI, RSI, RDX, RCX, R8, R9},
                     .count = 6,
                     .result = RAX,
                     .task = GCT_REG_NONE},
    .preserved = 1U << RBX | 1U << RBP | 0xfU << R12,
    .stack_pointer = RSP,
    .call_pushes = 8,
    .return_address = {.reg = RSP, .loads = 1, .size = 8},
    .frame_pointer = RBP,
    .from_frame_pointer = {.frame = 16, .return_address = 8, .outer_pointer = 0},

    .breakpoint = {0xcc},
    .breakpoint_size = 1,
    .usdt_instruction = "a one-byte NOP",
    .usdt_cost = PROBE_EMULATED,

    .decode = x86_decode,
    .opposite = x86_opposite,
    .jump_table = x86_jump_table,
    .scan_references = x86_scan_references,
    .scan_constants = x86_scan_constants,
    .parse_register = x86_parse_register,
    .usdt_argument_length = x86_usdt_argument_length,
    .parse_usdt_operand = x86_parse_usdt_operand,
};
