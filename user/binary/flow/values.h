/* What a register holds at an instruction, found by following copies backwards. */
#pragma once

#include "binary/flow/graph.h"

/* True if it holds the same constant, or address in the file, on every path to the node. */
bool value_constant(const struct code *code, const struct node *node, uint8_t reg, uint64_t *value);

/* Puts `source` in the place of the operand's register. False if one operand cannot say that. */
bool value_substitute(struct gct_operand *operand, const struct gct_operand *source);
/*
 * Rewrites an operand that is meant to be read after the instruction into one that gives the same
 * value before it. False if the instruction computes that value.
 */
bool value_before(const struct insn *insn, struct gct_operand *operand);
/* Whether the operand reads the same on both sides of the instruction. */
bool value_survives(const struct insn *insn, const struct gct_operand *operand);
