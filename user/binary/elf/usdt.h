/* USDT notes. Probes become ordinary sites, so an unreadable argument matters only if used. */
#pragma once

#include "binary/elf/elffile.h"
#include "gctrace/ops.h"

struct usdt {
    uint64_t address;
    uint64_t semaphore;    /* its address, or 0 */
    const char *arguments; /* as in the note; it lives as long as the file */
};

typedef VEC(struct usdt) usdt_vec;

/* Every copy of the probe called "provider:name". */
usdt_vec usdt_find(struct arena *arena, const struct elf_file *file, const char *name);
/* The argument at this index, from 0. False if there is none, or its form is not supported. */
bool usdt_argument(const char *arguments, size_t index, struct gct_operand *operand);
