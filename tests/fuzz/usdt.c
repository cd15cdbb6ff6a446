/* USDT notes and their operands. */
#include "binary/elf/usdt.h"
#include "arch/arch.h"
#include "fuzz/input.h"

static void read_arguments(const char *arguments)
{
    for (size_t i = 0; i < 12; i++) {
        struct gct_operand operand = {0};
        if (usdt_argument(arguments, i, &operand))
            require(operand.size <= 8 && __builtin_popcount(operand.size) == 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct elf_file *file = input_as_elf(data, size);
    if (file) {
        usdt_vec probes = usdt_find(&arena, file, "toy:gc_begin");
        vec_each(probe, &probes)
            read_arguments(probe->arguments);
    } else {
        const uint16_t machines[] = {EM_X86_64, EM_AARCH64};
        for (size_t i = 0; i < COUNT_OF(machines) && arch_select(machines[i]); i++)
            read_arguments(arena_strndup(&arena, (const char *)data, size));
    }
    elf_file_free(file);
    arena_release(&arena);
    return 0;
}
