/* All that depends on the instruction set. The files insn_ARCH*.c implement it. */
#pragma once

#include "binary/elffile.h"
#include "gctrace/ops.h"

#define ARCH_ARGUMENTS 6

struct arch {
    const char *name;
    uint16_t elf_machine;
    uint8_t stack_pointer, result;
    uint8_t goroutine;
    uint8_t arguments[ARCH_ARGUMENTS];
    int32_t call_pushes; /* the frame, less the stack pointer at a function's entry */
    uint8_t from_dwarf[GCT_GENERAL_REGS];
    uint32_t slot_relocations[2]; /* the types that put a symbol's address in the GOT */
    uint8_t breakpoint;           /* the first byte of an armed site */
    /* Functions that do nothing, and start with an emulated and a single-stepped instruction. */
    void (*samples[2])(void);
};

extern const struct arch arch;

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_RETURN,
    FLOW_TRAP,
};

enum probe_cost {
    PROBE_UNSAFE,   /* not on the list of instructions that the kernel is known to handle */
    PROBE_STEPPED,  /* run out of line, under a second trap */
    PROBE_EMULATED, /* several times cheaper */
};

struct insn {
    uint64_t address;
    uint64_t target; /* of a direct call, jump or branch; else 0 */
    uint64_t refers; /* a constant operand that may be an address, or 0 */
    /* For a plain copy into a register: what it gets. GCT_REG_BIAS marks an address in the file. */
    struct gct_operand source;
    uint32_t writes;     /* a bit for each register; for a call, those that the callee may change */
    uint32_t taken;      /* of a branch: a bit for each state of the flags in which it jumps */
    int32_t stack_delta; /* valid unless moves_stack */
    uint8_t length;
    uint8_t flow;
    uint8_t cost;
    uint8_t destination;
    bool stores;
    bool sets_header; /* it stores `refers` at the very address that a register holds */
    bool increments;  /* it adds 1 to the variable that it refers to */
    bool moves_stack; /* by an unknown amount */
    bool slow;        /* can take any time: a system call, a string instruction */
    bool padding;
};

bool insn_decode(struct bytes bytes, uint64_t address, struct insn *insn);
/* For the last instruction of a run: says whether it is a switch, and where its table is. */
struct jump_table {
    uint64_t address; /* 0 if it is in base_register, as of the instruction at base_index */
    size_t base_index;
    uint8_t base_register;
    uint8_t entry_size; /* 4: relative to the table; 8: absolute */
};
bool insn_jump_table(const struct elf_file *file, const struct insn *run, size_t count,
                     struct jump_table *table);

#define INSN_MAX_PLACES 65536
#define INSN_SCAN_STEP 1024 /* bytes scanned in the time that decoding one instruction takes */

/* Appends each place in the code whose bytes could encode the target, up to INSN_MAX_PLACES. */
void insn_scan_references(struct arena *arena, const struct segment *code, uint64_t target,
                          bool absolute_too, u64_vec *places);
/* The same for a constant. */
void insn_scan_constants(struct arena *arena, const struct segment *code, int32_t constant,
                         u64_vec *places);

/* Reads a register's name, of any width, from the front of *text. */
bool insn_parse_register(const char **text, struct gct_operand *operand);
/* Reads an argument of a USDT note, without its size. */
bool insn_parse_usdt_operand(const char *text, struct gct_operand *operand);

static inline uint64_t insn_end(const struct insn *insn)
{
    return insn->address + insn->length;
}

/* Whether the time across it is more than a few cycles. */
static inline bool insn_is_work(const struct insn *insn)
{
    return insn->flow == FLOW_CALL || insn->slow;
}
