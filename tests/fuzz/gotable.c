/* Go's table of functions, and lookups in the symbols that it gives. */
#include "fuzz/input.h"
#include "runtimes/go/table.h"
#include "runtimes/go/types.h"
#include "runtimes/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct elf_file *file = input_as_elf(data, size);
    struct symbol_table table;
    if (file && gotable_read(&arena, file, &table)) {
        struct symbols symbols = {.arena = &arena};
        struct binary binary;
        binary_init(&binary, file, &(struct debug_search){.root = -1}, runtimes_traits(file));
        symbols_add_table(&symbols, table);
        symbol_vec found = symbols_find(&arena, &symbols, "runtime.gcStart");
        vec_each(symbol, &found) {
            symbols_function_at(&symbols, symbol->address);
            go_allocated_type(&arena, &binary, symbol->address + symbol->size / 2);
            gotable_frames(&arena, &binary, symbol->address + symbol->size / 2);
        }
        binary_release(&binary);
    }
    elf_file_free(file);
    arena_release(&arena);
    return 0;
}
