/* USDT notes and their operands. */
#include "binary/elf/usdt.h"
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
        read_arguments(arena_strndup(&arena, (const char *)data, size));
    }
    elf_file_free(file);
    arena_release(&arena);
    return 0;
}
