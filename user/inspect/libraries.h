/* Finds the libraries of a program that is not running. */
#pragma once

#include "base/arena.h"

/* The paths of the named libraries that exist in the run path (may be NULL) or the usual places. */
string_vec libraries_find(struct arena *arena, const char *program, const char *run_path,
                          const string_vec *names);
