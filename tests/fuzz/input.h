/* What the fuzzers share. */
#pragma once

#include <stdlib.h>

#include "binary/elf/elffile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as a file, or NULL if it is refused. */
struct elf_file *input_as_elf(const uint8_t *data, size_t size);

/* A broken contract is a finding, like a crash. */
static inline void require(bool holds)
{
    if (!holds)
        abort();
}
