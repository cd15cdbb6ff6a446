/* One function's instructions and control flow, with its cold parts. Decoded from the file. */
#pragma once

#include "binary/binary.h"

#define CODE_MAX_INSTRUCTIONS 250000      /* in one function */
#define CODE_MAX_ALL_INSTRUCTIONS 2000000 /* decoded in one file */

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
    bool is_go;
    bool opaque; /* it has a computed jump whose targets are not known */
};

/* The results belong to the binary. */
struct code *code_at(struct binary *binary, uint64_t entry, struct error *error);
/* The function that the address is in, also if that is in a cold part. */
struct code *code_around(struct binary *binary, uint64_t address, struct error *error);

/* The instruction that covers the address, or NULL. */
struct node *code_node(const struct code *code, uint64_t address);
/* Where an entry of a switch's table leads, or NULL if that is no instruction of the function. */
struct node *code_table_entry(const struct code *code, const struct jump_table *table,
                              uint64_t index);
/* The instruction that follows in memory and can follow in time, or NULL. */
struct node *node_falls_to(const struct node *node);

/* Control can also come from elsewhere than the one instruction before it. */
static inline bool node_is_join(const struct code *code, const struct node *node)
{
    return node->previous.len + (node == code->entry) != 1;
}
