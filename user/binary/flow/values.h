/* What a register holds at an instruction, found by following copies backwards. */
#pragma once

#include "binary/flow/graph.h"

/* True if the register holds the same constant, or address in the file, on all paths to `node`. */
bool value_constant(const struct code *code, const struct node *node, uint8_t reg, uint64_t *value);

/* The nearest instructions before the node, on every path to it, that write the register. */
node_vec value_writers(struct arena *arena, const struct code *code, const struct node *node,
                       uint8_t reg);

/* Replaces the operand's register by `source`. False if one operand cannot express the result. */
bool value_substitute(struct gct_operand *operand, const struct gct_operand *source);
/*
 * Rewrites an operand that is meant to be read after the instruction into one that gives the same
 * value before it. False if the instruction computes that value, or may store over it.
 */
bool value_before(const struct code *code, const struct insn *insn, struct gct_operand *operand);
/*
 * The reverse of value_before(). *copy starts empty, and tracks a second place that holds the
 * value, which takes over if a later instruction overwrites the first.
 */
bool value_after(const struct code *code, const struct insn *insn, struct gct_operand *operand,
                 struct gct_operand *copy);
