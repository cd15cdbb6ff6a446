/*
 * Inlined functions, from DWARF. Only their address ranges are used: DW_AT_entry_pc can be absent,
 * out of order or inside a loop.
 */
#pragma once

#include "binary/flow/code.h"

struct inlined {
    const char *name;
    const char *linkage_name;     /* or NULL */
    const struct inlined *parent; /* NULL if it is inlined straight into the function */
};

/* For each node, the innermost inlined call that it came from, or NULL. NULL without DWARF. */
const struct inlined **inlines_of(struct arena *arena, const struct code *code);
bool inlined_is(const struct inlined *inlined, const char *name);

/* An address in each inlined copy of the function. This reads all of the DWARF. */
u64_vec inlines_copies(struct arena *arena, struct binary *binary, const char *name);
/* False if DWARF shows that the function at this address was not also inlined somewhere. */
bool inlines_may_exist(struct binary *binary, uint64_t entry);
