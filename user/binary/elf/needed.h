/* What a file tells the dynamic loader, such as the libraries that it depends on. */
#pragma once

#include "binary/elf/elffile.h"

/* The names in DT_NEEDED. They point into the file, and last as long as it is open. */
string_vec needed_names(struct arena *arena, const struct elf_file *file);
/* DT_RUNPATH or else DT_RPATH: directories separated by colons. NULL if the file has neither. */
const char *needed_run_path(struct arena *arena, const struct elf_file *file);
/* Whether the file was linked as a program. False for a library, and for the loader itself. */
bool linked_as_program(const struct elf_file *file);
