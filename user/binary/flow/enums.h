/* The names of an enum, read from the function that the runtime itself prints them with. */
#pragma once

#include "binary/flow/graph.h"

/*
 * For a function that maps a small number in its first argument to a string constant: appends its
 * result for 0, 1, 2 and so on. The function is only read, never run. The names belong to the file.
 */
int enums_read(struct arena *arena, const struct code *code, string_vec *names,
               struct error *error);
