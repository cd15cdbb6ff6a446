/* Reads a target's cells. */
#pragma once

#include "sampling/rows.h"
#include "trace/target.h"

/* A row for each series, in the order in which they began. */
row_vec target_rows(struct arena *arena, const struct target *target);
