/*
 * The libraries that a file names as its dependencies, for looking at a program that is not
 * running.
 */
#pragma once

#include "binary/elf/elffile.h"

/* The paths of those that exist in the file's run path or in the usual directories. */
string_vec needed_libraries(struct arena *arena, const struct elf_file *file);
