#include "arch/arch.h"

#include "arch/known.h"

bool arch_select(uint16_t elf_machine)
{
    static const struct arch *const known[] = {&x86_arch, &arm64_arch};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i]->elf_machine == elf_machine)
            arch = known[i];
    return arch->elf_machine == elf_machine;
}
