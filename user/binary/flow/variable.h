/* Places in a runtime's data: how to find one in a file, and what a plan keeps of it. */
#pragma once

#include "base/arena.h"

#define VARIABLE_MAX_LOADS 4

/* A value at the end of a chain of pointers. Each load adds its offset to the last one's result. */
struct variable {
    uint8_t loads;                       /* 0 if it was not found */
    uint8_t size;                        /* of the value */
    int64_t offsets[VARIABLE_MAX_LOADS]; /* the first is an address in the file */
};

/* What a symbol has to do with the variable. The last four need no symbol of the variable's own. */
enum variable_way {
    VARIABLE_ITSELF,
    VARIABLE_TESTED,      /* the same, or it is a function that reads it last before it branches */
    VARIABLE_ONLY_READ,   /* the same, or it is a function that reads no other variable */
    VARIABLE_RETURNED,    /* it is a function that does nothing but return it */
    VARIABLE_INCREMENTED, /* it is a function that reads it, and the function `in` adds 1 to it */
    VARIABLE_FIELD, /* it returns a field: there are no loads, and offsets[0] is the field's */
};

struct variable_locator {
    const char *symbol;
    enum variable_way way;
    const char *in;
};

/* There is one for each locator whose symbol the file has, even if that led to no variable. */
struct named_variable {
    const char *name; /* the symbol, unless plan.h gives it another */
    struct variable variable;
};

typedef VEC(struct named_variable) variable_vec;

/* NULL if there is none of that name. */
const struct variable *variable_find(const variable_vec *variables, const char *name);
