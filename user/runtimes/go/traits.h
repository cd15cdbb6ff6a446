/* How the code of Go's compiler differs from C's. */
#pragma once

#include "binary/traits.h"

extern const struct traits go_traits;

bool go_built(const struct elf_file *file);
