/*
 * Which bytes of an ELF file are loaded where. This is all that privileged code reads of a target's
 * file: a header, and at most LAYOUT_MAX_HEADERS program headers, without any library.
 */
#pragma once

#include <elf.h>

#include "base/error.h"

#define LAYOUT_MAX_HEADERS 256 /* the rest are not read */
#define LAYOUT_MAX_STRING 1024 /* with its NUL */

/* A PT_LOAD segment that is not empty and lies within the file. */
struct loaded_part {
    uint64_t address, offset, size;
    bool executable, writable;
};

typedef VEC(struct loaded_part) layout;

/* Fails unless this is the header of a file that can be probed on this machine. */
int layout_check_header(const Elf64_Ehdr *header, const char *path, struct error *error);
/* Makes this file's architecture the one that later files must have, if gctrace supports it. */
void layout_select_arch(int fd);
int layout_read(struct arena *arena, int fd, const char *path, layout *parts, struct error *error);
/* The first part that has the address, or NULL. */
const struct loaded_part *layout_at(const layout *parts, uint64_t address);
/* A copy of the string constant at the address, or NULL. */
const char *layout_string(struct arena *arena, const layout *parts, int fd, uint64_t address);
