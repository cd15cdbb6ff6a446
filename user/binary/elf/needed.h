/* What a file tells the dynamic loader, such as the libraries that it depends on. */
#pragma once

#include "binary/elf/elffile.h"

/* The strings are the file's. */
string_vec needed_names(struct arena *arena, const struct elf_file *file);
/* Where it wants them looked for, as directories between colons; or NULL. */
const char *needed_run_path(struct arena *arena, const struct elf_file *file);
/* Whether it was linked as a program. A library was not, and neither was the loader itself. */
bool linked_as_program(const struct elf_file *file);
