/* Go's own table of functions, which stripping leaves because the runtime needs it. */
#pragma once

#include "binary/binary.h"

/* Reads the formats of Go 1.18 and later as a symbol table. */
bool gotable_read(struct arena *arena, const struct elf_file *file, struct symbol_table *table);
/* As traits' read_frames(). */
frame_vec gotable_frames(struct arena *arena, struct binary *binary, uint64_t address);
/* Where the descriptions of types are; empty if that is not known. */
struct range gotable_types(struct binary *binary);
