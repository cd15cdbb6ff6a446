/* One function's instructions and control flow, with its cold parts. code.h makes them. */
#pragma once

#include "binary/binary.h"

#define CODE_MAX_INSTRUCTIONS 250000 /* in one function */

struct node;
typedef VEC(struct node *) node_vec;

struct node {
    struct insn insn;
    node_vec next, previous;
    uint32_t index;
    uint32_t loop; /* nodes on a common cycle share a number; 0 is outside every cycle */
    bool leaves;   /* a jump or branch to another function: a tail call */
};

struct code {
    struct binary *binary;
    struct node *entry;
    VEC(struct node) nodes; /* ascending */
    const struct traits *traits;
    bool opaque; /* it has a computed jump whose targets are not known */
};

typedef VEC(struct code *) code_vec;

/* Appends the function unless it is there. */
void code_vec_add(struct arena *arena, code_vec *functions, struct code *code);

/* The instruction that covers the address, or NULL. */
struct node *code_node(const struct code *code, uint64_t address);
/* Where an entry of a switch's table leads, or NULL if that is no instruction of the function. */
struct node *code_table_entry(const struct code *code, const struct jump_table *table,
                              uint64_t index);
/* The instruction that follows in memory and can follow in time, or NULL. */
struct node *node_falls_to(const struct node *node);

/* A call or a tail call. */
static inline bool node_is_call(const struct node *node)
{
    return node->insn.flow == FLOW_CALL || node->leaves;
}

/* Whether control has several ways into the node, or none. The function's entry counts as one. */
static inline bool node_is_join(const struct code *code, const struct node *node)
{
    return node->previous.len + (node == code->entry) != 1;
}
