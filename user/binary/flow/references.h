/* Who refers to an address: a scan of the bytes for candidates, then decoding to confirm each. */
#pragma once

#include "binary/flow/code.h"

struct reference {
    struct code *code;
    struct node *node;
};

typedef VEC(struct reference) reference_vec;

/* The addresses of string constants with this text, or with this start if it ends in '*'. */
u64_vec references_strings(struct arena *arena, const struct elf_file *file, const char *text);
/* The instructions that use the address as a constant, or call or jump to it. */
int references_to(struct arena *arena, struct binary *binary, uint64_t address,
                  reference_vec *found, struct error *error);

/* The calls and tail calls of a function, directly or through the GOT. */
int references_calls(struct arena *arena, struct binary *binary, uint64_t function,
                     reference_vec *found, struct error *error);
/* The calls and tail calls of a function that is imported from another file. */
int references_import_calls(struct arena *arena, struct binary *binary, const char *name,
                            reference_vec *found, struct error *error);
/* The instructions that write this constant into the first word of an object. */
int references_markers(struct arena *arena, struct binary *binary, int32_t marker,
                       reference_vec *found, struct error *error);

/*
 * True if references_calls() finds every way into the function: its address is in no data and in no
 * instruction but calls and jumps. It must not be exported either, unless it is known to be
 * `internal`: used by no other file.
 */
bool references_are_all_calls(struct binary *binary, uint64_t function, bool internal);
