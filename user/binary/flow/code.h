/* Decodes a function from the file, with its cold parts. */
#pragma once

#include "binary/flow/graph.h"

/* The results belong to the binary. */
struct code *code_at(struct binary *binary, uint64_t entry, struct error *error);
/* The function that the address is in, also if that is in a cold part. */
struct code *code_around(struct binary *binary, uint64_t address, struct error *error);
/* The function that a call or jump goes to. NULL if it is in another file or cannot be decoded. */
struct code *code_callee(struct binary *binary, const struct insn *call);
