/*
 * All that userspace knows of an architecture. Each folder beside this file implements it, and no
 * other code names a register or an instruction. Registers are numbered from 0, in the order that
 * the BPF program saves them.
 *
 * Every build can read the files of every architecture. An architecture has a part in each of
 * these:
 *
 *     user/arch            this interface; only the machine's own host.c is built
 *     user/runtimes/X/arch what one runtime does differently, such as its calling convention
 *     bpf/arch             saving registers at a hit, and what bpf/engine/arch.h declares
 *     vmlinux              the kernel's pt_regs
 *     tests/fixtures/arch  the planner's fixtures, under the architecture's name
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
    uint8_t count; /* of `arguments`; in C's convention, further ones are on the stack */
    uint8_t result;
    register_set restarts; /* an instruction that writes one runs again if preempted */
    uint8_t task; /* points to the running task, which can change threads; or GCT_REG_NONE */
};

#define INSN_MAX_PLACES 65536
#define INSN_SCAN_STEP 1024 /* bytes scanned in the time that decoding one instruction takes */

struct arch {
    const char *name;

    /* Its files. */
    uint16_t elf_machine;
    uint32_t slot_relocations[2];  /* the types that put a symbol's address in the GOT */
    const char *library_directory; /* where a multiarch distribution keeps its libraries */
    uint8_t alignment;             /* of instructions */
    uint8_t register_count;
    uint8_t from_dwarf[GCT_GENERAL_REGS];
    /* One instruction puts a page in a register, and others add the rest of an address. */
    bool splits_addresses;

    /* Its calls. A function's frame is the stack pointer just before the call of it. */
    struct convention c_convention;
    register_set preserved; /* by every function, for its caller */
    uint8_t stack_pointer;
    int32_t call_pushes;               /* the frame, less the stack pointer at a function's entry */
    struct gct_operand return_address; /* just before a return instruction runs */
    uint64_t signature_bits;           /* of a saved return address: they are no part of it */
    /* In a function that keeps a frame pointer: the distances from that to each of these. */
    uint8_t frame_pointer;
    struct {
        int32_t frame, return_address, outer_pointer;
    } from_frame_pointer;

    /* Its probes. */
    uint8_t breakpoint[ARCH_MAX_BREAKPOINT], breakpoint_size; /* what an armed site starts with */
    const char *usdt_instruction; /* for messages: the padding that a USDT note points at */
    enum probe_cost usdt_cost;

    /* Decodes the instruction at an address within the code. It may look at those before it. */
    bool (*decode)(struct machine_code code, uint64_t address, struct insn *insn);
    /* The condition that holds exactly when this one, a branch's `taken`, does not. */
    uint32_t (*opposite)(uint32_t condition);

    /* Whether the last of these, which run in turn, is a switch, and where its table is. */
    bool (*jump_table)(struct machine_code code, const struct insn *run, size_t count,
                       struct jump_table *table);

    /*
     * Appends an address inside each instruction that may refer or lead to the target, up to
     * INSN_MAX_PLACES. It can add others too, so the caller decodes each.
     */
    void (*scan_references)(struct arena *arena, struct machine_code code, uint64_t target,
                            bool absolute_too, u64_vec *places);
    /* The same for a constant. */
    void (*scan_constants)(struct arena *arena, struct machine_code code, int32_t constant,
                           u64_vec *places);

    /* Reads a register's name, of any width, from the front of *text. */
    bool (*parse_register)(const char **text, struct gct_operand *operand);
    /* The length of the first of a USDT note's arguments. One can contain a space. */
    size_t (*usdt_argument_length)(const char *arguments);
    /* Reads an argument of a USDT note, without its size. */
    bool (*parse_usdt_operand)(const char *text, struct gct_operand *operand);
};

/* That of the files being read: the machine's own, unless arch_select() has chosen another. */
extern const struct arch *arch;

/* Chooses it by an ELF header's e_machine. False, and no change, if gctrace does not know that. */
bool arch_select(uint16_t elf_machine);

/* For an emulated and a single-stepped instruction: an empty function that starts with one. */
extern const struct arch_sample {
    void (*function)(void);
    uint32_t typical_hit_ns;
} arch_samples[2];
