/*
 * What the files that implement arch.h for arm64 share.
 *
 * An instruction is one word of 32 bits, whose fields lie in the same places throughout its class.
 * So these files decode by class, which also covers what later revisions of the architecture add.
 * Debian 12's Capstone cannot decode the atomics, retaa or SVE, and one instruction that is not
 * understood would lose its whole function. A unit test compares the two on random words.
 *
 * These are never probed:
 * - pointer authentication and BTI. The kernel refuses some, such as retaa, and would run the
 *   others at another address.
 * - constants among the instructions, which can look like a return or a jump.
 * - what binary/flow/retries.c protects: the path from a load-exclusive to its store, and in Go an
 *   instruction that writes x27, which a goroutine runs again if it is preempted just after it.
 */
#pragma once

#include <string.h>

#include "arch/arm64/registers.h"
#include "arch/known.h"

#define INSN_SIZE 4
#define PAGE_BITS 12
#define IN_PAGE ((UINT64_C(1) << PAGE_BITS) - 1)

/* The members of struct arch that have these names. */
bool arm64_decode(struct machine_code code, uint64_t address, struct insn *insn);
uint32_t arm64_opposite(uint32_t condition);
bool arm64_jump_table(struct machine_code code, const struct insn *run, size_t count,
                      struct jump_table *table);
void arm64_scan_references(struct arena *arena, struct machine_code code, uint64_t target,
                           bool absolute_too, u64_vec *places);
void arm64_scan_constants(struct arena *arena, struct machine_code code, int32_t constant,
                          u64_vec *places);
bool arm64_parse_register(const char **text, struct gct_operand *operand);
size_t arm64_usdt_argument_length(const char *arguments);
bool arm64_parse_usdt_operand(const char *text, struct gct_operand *operand);

/* Each fills in an instruction of its classes, which starts as a plain one that is unsafe. */
bool arm64_describe_control(uint32_t word, struct insn *insn);
void arm64_describe_immediate(uint32_t word, struct insn *insn);
void arm64_describe_registers(uint32_t word, struct insn *insn);
void arm64_describe_memory(uint32_t word, struct insn *insn);

static inline bool word_at(struct machine_code code, uint64_t address, uint32_t *word)
{
    uint64_t skipped = address - code.address;
    if (address % INSN_SIZE || skipped >= code.size || code.size - skipped < INSN_SIZE)
        return false;
    memcpy(word, code.bytes + skipped, sizeof(*word));
    return true;
}

static inline bool fits(uint32_t word, uint32_t mask, uint32_t pattern)
{
    return (word & mask) == pattern;
}

static inline uint32_t field(uint32_t word, unsigned lowest, unsigned width)
{
    return word >> lowest & ((1U << width) - 1);
}

static inline int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return ((int64_t)field(word, lowest, width) ^ sign) - sign;
}

/* The registers in their usual places: the result, or what is loaded or stored, and two inputs. */
static inline uint8_t rd(uint32_t word)
{
    return (uint8_t)field(word, 0, 5);
}

static inline uint8_t rn(uint32_t word)
{
    return (uint8_t)field(word, 5, 5);
}

static inline uint8_t rm(uint32_t word)
{
    return (uint8_t)field(word, 16, 5);
}

/* For a field in which register 31 means zero, and not the stack pointer. */
static inline uint8_t or_zero(uint8_t reg)
{
    return reg == XSP ? GCT_REG_NONE : reg;
}

/* Where a field that counts instructions leads. */
static inline uint64_t ahead(uint64_t address, uint32_t word, unsigned lowest, unsigned width)
{
    return address + (uint64_t)(signed_field(word, lowest, width) * INSN_SIZE);
}

static inline bool is_adr(uint32_t word)
{
    return fits(word, 0x9f000000, 0x10000000);
}

static inline bool is_adrp(uint32_t word)
{
    return fits(word, 0x9f000000, 0x90000000);
}

/* What an adr or adrp puts in its register. */
static inline uint64_t address_made(uint64_t address, uint32_t word)
{
    uint64_t distance = (uint64_t)(signed_field(word, 5, 19) * 4) | field(word, 29, 2);
    return is_adrp(word) ? (address & ~IN_PAGE) + (distance << PAGE_BITS) : address + distance;
}

/* ldr Xd, [Xn, #offset] */
static inline bool is_pointer_load(uint32_t word)
{
    return fits(word, 0xffc00000, 0xf9400000);
}

/* add Xd, Xn, #number */
static inline bool is_short_addition(uint32_t word)
{
    return fits(word, 0xffc00000, 0x91000000);
}

/* Where a direct call, jump or branch leads; 0 for any other instruction. */
static inline uint64_t direct_target(uint64_t address, uint32_t word)
{
    if (fits(word, 0x7c000000, 0x14000000)) /* b, bl */
        return ahead(address, word, 0, 26);
    if (fits(word, 0xff000000, 0x54000000) || fits(word, 0x7e000000, 0x34000000)) /* b.eq, cbz */
        return ahead(address, word, 5, 19);
    if (fits(word, 0x7e000000, 0x36000000)) /* tbz */
        return ahead(address, word, 5, 14);
    return fits(word, 0x7e000000, 0x74000000) ? ahead(address, word, 5, 9) : 0; /* cbeq */
}
