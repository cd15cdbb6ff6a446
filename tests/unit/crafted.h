/* ELF files that no linker would write. */
#pragma once

#include "binary/binary.h"

#define CRAFTED_BASE 0x10000 /* the whole file is one executable segment at this address */

struct crafted_section {
    const char *name;
    const void *data;
    size_t size;
    uint32_t type; /* SHT_PROGBITS if 0 */
    uint64_t flags;
    uint32_t link; /* the first of these sections has index 2 */
};

/* The first section's data is at CRAFTED_FIRST. */
#define CRAFTED_FIRST (CRAFTED_BASE + 4096)
/* Returns a descriptor of a file in memory. */
#define craft(...) craft_file((const struct crafted_section[]){__VA_ARGS__, {0}})
int craft_file(const struct crafted_section *sections);
/* Fails the test if the file is refused. */
struct elf_file *crafted_open(int fd);
