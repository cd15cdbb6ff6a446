/* Calls through the GOT and the PLT, which a shared library also uses for its own functions. */
#pragma once

#include "binary/elf/elffile.h"

struct import {
    uint64_t address; /* of the GOT slot, or of a stub that jumps through it */
    const char *name;
    uint64_t definition; /* in this file, or 0 */
};

typedef VEC(struct import) import_vec;

import_vec imports_read(struct arena *arena, const struct elf_file *file);
const struct import *imports_at(const import_vec *imports, uint64_t address);
bool imports_in_stub(const struct elf_file *file, uint64_t address);
/* Whether the loader writes an exported function's address anywhere but into the GOT. */
bool imports_copied_into_data(const struct elf_file *file, uint64_t function);
