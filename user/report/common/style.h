/* What the destination of a report asks of its looks. */
#pragma once

#include <stdbool.h>

struct style {
    bool color;
    bool verbose;  /* every phase, process and frame */
    bool one_line; /* JSON Lines */
};
