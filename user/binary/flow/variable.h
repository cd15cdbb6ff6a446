/* Places in a runtime's data, as plain values that a plan can carry. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define VARIABLE_MAX_LOADS 4

/* A value at the end of a chain of pointers. Each load adds its offset to what the last one gave.
 */
struct variable {
    uint8_t loads;                       /* 0 if it was not found */
    uint8_t size;                        /* of the value */
    int64_t offsets[VARIABLE_MAX_LOADS]; /* the first is an address in the file */
};

#define MAX_CLUES 16

/* What a symbol shows of a runtime's own structures. */
struct clue {
    bool found;
    struct variable variable; /* that it names or, if it is a function, tests */
    int64_t field;            /* the offset of the field that such a function returns, or 0 */
};
