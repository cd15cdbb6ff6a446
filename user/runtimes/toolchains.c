#include "runtimes/toolchains.h"

#include "runtimes/go/traits.h"

const struct traits *toolchain_traits(const struct elf_file *file)
{
    return go_built(file) ? &go_traits : &c_traits;
}
