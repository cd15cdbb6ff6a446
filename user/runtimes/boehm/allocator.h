/* What --alloc knows of Boehm's collector. */
#pragma once

#include "runtimes/allocators.h"

extern const struct own_code boehm_own_code;

/* Gives the address of the tables that hold its size classes, if the file has them. Never fails. */
int boehm_find_arrays(struct elf_file *file, uint64_t *address, struct error *error);
