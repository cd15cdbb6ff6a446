/* Go's own table of functions, which stripping leaves because the runtime needs it. */
#pragma once

#include "binary/elf/symbols.h"

/* Reads the formats of Go 1.18 and later as a symbol table. */
bool gotable_read(struct arena *arena, const struct elf_file *file, struct symbol_table *table);
/* Where code was inlined, this gives the innermost place. */
bool gotable_line(const struct elf_file *file, uint64_t address, const char **source,
                  uint32_t *line);
