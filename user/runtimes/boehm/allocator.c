#include "runtimes/boehm/allocator.h"

#include "binary/elf/symbols.h"

static const char *const functions[] = {"GC_", "libgc.so", "libgccpp.so", NULL};
static const char *const folders[] = {NULL};

const struct own_code boehm_own_code = {functions, folders};

int boehm_find_arrays(struct elf_file *file, uint64_t *address, struct error *error)
{
    (void)error;
    struct arena scratch = {0};
    struct symbols symbols = {.arena = &scratch};
    symbols_add(&symbols, file, ".dynsym");
    symbols_add(&symbols, file, ".symtab");
    symbol_vec found = symbols_find(&scratch, &symbols, "GC_arrays");
    if (found.len)
        *address = found.at->address;
    arena_release(&scratch);
    return 0;
}
