#include "plan/locate/spots.h"

#include <string.h>

#include "binary/elf/names.h"

symbol_vec find_symbols(struct binary *binary, const char *name)
{
    return symbols_find(&binary->arena, binary_symbols(binary), name);
}

const char *quoted(struct binary *binary, const char *text)
{
    return arena_printf(&binary->arena, "\"%.*s\"", (int)strcspn(text, "\n"), text);
}

void add_spot(struct located *found, struct spot spot)
{
    vec_each(known, &found->spots)
        if (known->node->insn.address == spot.node->insn.address)
            return;
    vec_push(&spot.code->binary->arena, &found->spots, spot);
}

int add_function(struct binary *binary, uint64_t entry, bool clone, struct located *found,
                 struct error *error)
{
    struct code *code = code_at(binary, entry, error);
    if (!code)
        return -1;
    add_spot(found, (struct spot){
                        .type = SPOT_FUNCTION, .code = code, .node = code->entry, .clone = clone});
    return 0;
}

int locate_function(struct binary *binary, const char *name, bool each, struct located *found,
                    struct error *error)
{
    symbol_vec symbols = find_symbols(binary, name);
    string_vec originals = {0};
    vec_each(symbol, &symbols) {
        if (symbol->type == STT_GNU_IFUNC)
            return fail(
                error,
                "%s is an ifunc: its symbol is only the resolver, so name the implementation",
                name);
        const struct segment *segment = elf_file_segment(binary->file, symbol->address);
        if (symbol->type == STT_OBJECT || !segment || !segment->executable)
            continue;
        if (!name_is_clone(symbol->name))
            vec_push(&binary->arena, &originals, symbol->name);
        if (originals.len > 1 && !each)
            return fail(error, "%s is ambiguous: it matches %s and %s", name, originals.at[0],
                        originals.at[1]);
        if (add_function(binary, symbol->address, name_is_clone(symbol->name), found, error) < 0)
            return -1;
    }
    return 0;
}
