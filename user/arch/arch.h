/*
 * All that userspace knows of the architecture. The build picks one folder beside this file to
 * implement it, and no other code names a register or an instruction. Registers are numbered from 0
 * to GCT_GENERAL_REGS - 1, in the order that the BPF program saves them.
 *
 * An architecture is one folder in each of these places:
 *
 *     user/arch            this interface
 *     user/runtimes/X/arch what one runtime does differently, such as its calling convention
 *     include/arch         the number of registers
 *     bpf/arch             saving registers at a hit, and what bpf/engine/arch.h declares
 *     vmlinux              the kernel's pt_regs
 *     tests/fixtures/arch  the planner's fixtures, under arch.name
 *
 * A branch's condition is 32 bits that the decoder writes and bpf/arch tests. The code between them
 * only carries it, so it can stand for states of the flags or for a test of a register.
 */
#pragma once

#include "arch/insn.h"
#include "base/arena.h"

#define ARCH_MAX_BREAKPOINT 4
#define ARCH_ARGUMENTS 6 /* the first few, which every architecture passes in registers */
#define ARCH_MOST_ARGUMENTS 8

/* The registers that carry a call. */
struct convention {
    uint8_t arguments[ARCH_MOST_ARGUMENTS];
    uint8_t count; /* of those; in C's convention, further ones are on the stack */
    uint8_t result;
    uint8_t task; /* points to the running task, which can change threads; or GCT_REG_NONE */
};

struct arch {
    const char *name;

    /* Its files. */
    uint16_t elf_machine;
    uint32_t slot_relocations[2];  /* the types that put a symbol's address in the GOT */
    const char *library_directory; /* where a multiarch distribution keeps its libraries */
    uint8_t alignment;             /* of instructions */
    uint8_t from_dwarf[GCT_GENERAL_REGS];

    /* Its calls. A function's frame is the stack pointer just before the call of it. */
    struct convention c_convention;
    uint8_t stack_pointer;
    int32_t call_pushes;               /* the frame, less the stack pointer at a function's entry */
    struct gct_operand return_address; /* just before a return instruction runs */
    /* In a function that keeps a frame pointer: the distances from that to each of these. */
    uint8_t frame_pointer;
    struct {
        int32_t frame, return_address, outer_pointer;
    } from_frame_pointer;

    /* Its probes. */
    uint8_t breakpoint[ARCH_MAX_BREAKPOINT], breakpoint_size; /* what an armed site starts with */
    const char *usdt_instruction; /* for messages: what insn_is_usdt_site() accepts */
    /* For an emulated and a single-stepped instruction: an empty function that starts with one. */
    struct {
        void (*function)(void);
        uint32_t typical_hit_ns;
    } samples[2];
};

extern const struct arch arch;

/*
 * Decodes the instruction at an address within the code. Where it takes several instructions to
 * make an address, the last is described as if it had made all of it, so a decoder may look back.
 */
bool insn_decode(struct machine_code code, uint64_t address, struct insn *insn);
bool insn_is_usdt_site(const struct insn *insn);
/* The condition that holds exactly when this one, a branch's `taken`, does not. */
uint32_t insn_opposite(uint32_t condition);

/* For the last instruction of a run in the code: whether it is a switch, and where its table is. */
bool insn_jump_table(struct machine_code code, const struct insn *run, size_t count,
                     struct jump_table *table);
/* Where an entry leads, given its bytes as an unsigned number. The table's address must be known.
 */
uint64_t insn_jump_target(const struct jump_table *table, uint64_t entry);

#define INSN_MAX_PLACES 65536
#define INSN_SCAN_STEP 1024 /* bytes scanned in the time that decoding one instruction takes */

/*
 * Appends an address inside each instruction that may refer or lead to the target, up to
 * INSN_MAX_PLACES. It can add others too, so the caller decodes each.
 */
void insn_scan_references(struct arena *arena, struct machine_code code, uint64_t target,
                          bool absolute_too, u64_vec *places);
/* The same for a constant. */
void insn_scan_constants(struct arena *arena, struct machine_code code, int32_t constant,
                         u64_vec *places);

/* Reads a register's name, of any width, from the front of *text. */
bool insn_parse_register(const char **text, struct gct_operand *operand);
/* The length of the first of a USDT note's arguments. In some syntaxes one can contain a space. */
size_t insn_usdt_argument_length(const char *arguments);
/* Reads an argument of a USDT note, without its size. */
bool insn_parse_usdt_operand(const char *text, struct gct_operand *operand);
