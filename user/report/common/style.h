/* What the destination of a report asks of its looks. */
#pragma once

#include <stdbool.h>

struct style {
    bool color;
    bool verbose;    /* every phase, process and frame */
    bool all_phases; /* the user named some, and those must not be folded away */
    bool one_line;   /* JSON Lines */
};
