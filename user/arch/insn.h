/* An instruction, described in terms that hold for every instruction set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gctrace/ops.h"

/* A stretch of instructions, not yet decoded. */
struct machine_code {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

/* A bit for each general register. */
typedef uint32_t register_set;
_Static_assert(GCT_GENERAL_REGS <= 8 * sizeof(register_set), "a register has no bit");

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

/* A trap between an exclusive load and its store makes the store fail, and the code try again. */
enum exclusive {
    EXCLUSIVE_NONE,
    EXCLUSIVE_LOAD,
    EXCLUSIVE_STORE,
};

struct insn {
    uint64_t address;
    uint64_t target; /* of a direct call, jump or branch; else 0 */
    uint64_t refers; /* a constant operand that may be an address, or 0 */
    /* For a plain copy into a register: what it gets. GCT_REG_BIAS marks an address in the file. */
    struct gct_operand source;
    /* The memory that it writes, as an operand that would read it. Its size is 0 if not known. */
    struct gct_operand stored;
    struct gct_operand loaded;  /* likewise, the memory that it only reads */
    struct gct_operand pointer; /* what holds the target of an indirect call or jump, or size 0 */
    register_set writes;        /* for a call, those that the callee may change */
    uint32_t taken;      /* of a branch: the condition on which it jumps, or 0 if none can say it */
    int32_t stack_delta; /* valid unless moves_stack */
    uint8_t length;
    uint8_t flow;
    uint8_t cost;
    uint8_t destination;
    uint8_t stored_register; /* if the store is a plain copy of one; else GCT_REG_NONE */
    uint8_t exclusive;
    bool stores;
    bool reads_literal; /* `loaded` is data that lies among the instructions */
    bool sets_header;   /* it stores `refers` at the very address that a register holds */
    bool increments;    /* it adds 1 to the register or the memory that it writes */
    bool moves_stack;   /* by an unknown amount */
    bool slow;          /* can take any time: a system call, a string instruction */
    bool padding;
};

#define JUMP_TABLE_MAX_ENTRIES 4096

/* Where the cases of a switch are listed. */
struct jump_table {
    uint64_t address; /* 0 if it is in base_register, as of the instruction at base_index */
    size_t base_index;
    uint8_t base_register;
    uint8_t entry_size;
    uint32_t count; /* the most entries that it can have */
    bool relative;  /* the entries are distances, not addresses */
    bool is_signed;
    uint8_t shift;   /* a distance is the entry, shifted left by this */
    uint64_t origin; /* what those count from; 0 for the table itself */
};

/* Empty for what is not a general register, such as GCT_REG_NONE. */
static inline register_set register_bit(uint8_t reg)
{
    return reg < GCT_GENERAL_REGS ? (register_set)1 << reg : 0;
}

static inline bool insn_writes(const struct insn *insn, uint8_t reg)
{
    return insn->writes & register_bit(reg);
}

static inline uint64_t insn_end(const struct insn *insn)
{
    return insn->address + insn->length;
}

/* Whether the time across it is more than a few cycles. */
static inline bool insn_is_work(const struct insn *insn)
{
    return insn->flow == FLOW_CALL || insn->slow;
}

static inline bool insn_is_jump(const struct insn *insn)
{
    return insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH;
}
