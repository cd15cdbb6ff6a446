/* The facts about x86-64 that are plain data. */
#include <elf.h>

#include "arch/x86/x86.h"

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
    .name = "x86-64",

    .elf_machine = EM_X86_64,
    .slot_relocations = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT},
    .library_directory = "/usr/lib/x86_64-linux-gnu",
    .alignment = 1,
    .from_dwarf = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15},

    .c_convention = {.arguments = {RDI, RSI, RDX, RCX, R8, R9},
                     .count = 6,
                     .result = RAX,
                     .task = GCT_REG_NONE},
    .stack_pointer = RSP,
    .call_pushes = 8,
    .return_address = {.reg = RSP, .loads = 1, .size = 8},
    .frame_pointer = RBP,
    .from_frame_pointer = {.frame = 16, .return_address = 8, .outer_pointer = 0},

    .breakpoint = {0xcc},
    .breakpoint_size = 1,
    .usdt_instruction = "a one-byte NOP",
    .samples = {{gctrace_emulated_sample, 1100}, {gctrace_stepped_sample, 4600}},
};
