/* Tells from a file which compiler's traits its code has. */
#pragma once

#include "binary/traits.h"

const struct traits *toolchain_traits(const struct elf_file *file);
