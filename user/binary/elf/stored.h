/* The addresses of code that a file holds as data, as in tables of functions and relocations. */
#pragma once

#include "binary/elf/elffile.h"

/* Zeroed, the file has not been read for them. */
struct stored_addresses {
    uint64_t first, size; /* of all the code */
    uint8_t *bits;        /* one for each of its bytes */
};

/* Whether an aligned word in any segment holds the address, apart from the dynamic symbols. */
bool stored_has(struct stored_addresses *stored, struct arena *arena, const struct elf_file *file,
                uint64_t address);
