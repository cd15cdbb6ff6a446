/* From a profile's locator to places in the code. An ambiguous match is an error, never a guess. */
#pragma once

#include "binary/elf/usdt.h"
#include "binary/flow/code.h"
#include "profile/profile.h"

enum spot_type {
    SPOT_FUNCTION,
    SPOT_CALL,
    SPOT_USDT,
    SPOT_INSTRUCTION,
};

struct spot {
    enum spot_type type;
    struct code *code;
    struct node *node; /* the entry, the call or the probe */
    struct usdt usdt;
    uint64_t returns_to; /* known for a function with one caller, so that no hit has to read it */
    bool clone;          /* the function may take other arguments than its source says */
    bool internal;       /* no other file calls the function */
};

struct located {
    VEC(struct spot) spots;
    const char *how;
};

symbol_vec find_symbols(struct binary *binary, const char *name);
/* Allocates from the binary. `parent` holds the functions of the enclosing phase. */
int locate(struct binary *binary, const struct locator *locator, const code_vec *parent,
           struct located *found, struct error *error);
/* The calls in one function that go to the locator's names and pass its `with` and `nth`. */
node_vec locate_calls_in(struct code *code, const struct locator *locator);
/* How many calls deep a `field` is looked for. */
#define FIELD_MAX_DEPTH 2
/* The function of this file that a call outside any loop goes to, or NULL. */
struct code *locate_direct_callee(const struct code *code, const struct node *call);
/*
 * Appends the calls that reach a `function` of the locator without passing its entry. Each is a
 * `clone`. If the caller times the inlined copies that make them, only tail calls are left to add.
 */
int locate_calls_of_parts(struct binary *binary, const struct locator *locator,
                          bool times_inlined_copies, struct located *found, struct error *error);
/* Appends the calls of a function from anywhere in its file. */
int locate_callers(struct code *function, struct located *found, struct error *error);
