/* Finds the libraries of a program that is not running. */
#pragma once

#include "base/arena.h"

/* The paths of those that exist in the program's run path, which may be NULL, or the usual places.
 */
string_vec libraries_find(struct arena *arena, const char *program, const char *run_path,
                          const string_vec *names);
