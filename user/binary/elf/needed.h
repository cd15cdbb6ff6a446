/* The libraries that a file names as its dependencies. */
#pragma once

#include "binary/elf/elffile.h"

/* The strings are the file's. */
string_vec needed_names(struct arena *arena, const struct elf_file *file);
/* Where it wants them looked for, as directories between colons; or NULL. */
const char *needed_run_path(struct arena *arena, const struct elf_file *file);
