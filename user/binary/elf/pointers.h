/* Pointers in a file's data. A position-independent file may have a value only in a relocation. */
#pragma once

#include "binary/elf/elffile.h"

#define POINTERS_MAX 64

/* The pointer that is stored at the address, or 0 if the file has none there. */
uint64_t pointer_at(const struct elf_file *file, uint64_t address);
/* The addresses of the first POINTERS_MAX pointers that have this value. */
u64_vec pointers_to(struct arena *arena, const struct elf_file *file, uint64_t value);
