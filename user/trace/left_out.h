/* The processes that had a known runtime and could not be traced, and why. */
#pragma once

#include "base/error.h"

struct left_out {
    struct arena arena;
    uint64_t count;
    string_vec remedies, reasons; /* one reason for each remedy, up to a few */
};

/* Notes a cause, without counting a process. */
void left_out_explain(struct left_out *left_out, const struct error *error);
/* The causes as one text, or NULL. */
const char *left_out_reasons(struct arena *arena, const struct left_out *left_out);
