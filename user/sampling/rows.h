/* A target's figures between the kernel's cells and a snapshot, each with its gate. */
#pragma once

#include "gctrace/maps.h"
#include "model/histogram.h"

struct row_name {
    enum gct_cell_type type;
    const char *kind;
    const char *text; /* a phase's path, a counter's or gauge's name, or a cause */
    uint8_t gate;
    enum gct_role role;
};

struct amounts {
    struct histogram spans; /* a plain count is that many spans of no length */
    uint64_t self_ns;
};

/* The strings are not its own. */
struct row {
    struct row_name name;
    bool is_unarmed, is_long, is_distorted; /* as in a cell's key */
    struct amounts amounts;
};

typedef VEC(struct row) row_vec;
