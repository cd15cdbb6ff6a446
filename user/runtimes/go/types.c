#include "runtimes/go/types.h"

#include "base/text.h"
#include "binary/flow/code.h"
#include "binary/flow/values.h"
#include "runtimes/go/table.h"

#define HAS_EXTRA_STAR 2 /* a type shares its name with the pointer to it */
#define KIND_BITS 31
#define LAST_KIND 26

struct description {
    uint64_t size, pointer_bytes;
    uint32_t hash;
    uint8_t flags, alignment, field_alignment, kind;
    uint64_t equal, pointers;
    uint32_t name, pointer_to_it;
};

/* The first entry that fits counts. The result is `text`, and then the name in an argument. */
static const struct {
    const char *callee, *text;
    int argument; /* from 1; 0 for none */
} allocators[] = {
    {"runtime.newobject", "", 1},
    {"runtime.mallocgc", "", 2},
    {"runtime.makeslice", "[]", 1},
    {"runtime.growslice", "[]", 5},
    {"runtime.growslice", "[]", 1}, /* before 1.20 */
    {"runtime.makemap", "", 1},
    {"runtime.makemap_small", "map", 0},
    {"runtime.mapassign", "", 1},
    {"runtime.makechan", "", 1},
    {"runtime.convTstring", "string in an interface", 0},
    {"runtime.convTslice", "slice in an interface", 0},
    {"runtime.convT64", "number in an interface", 0},
    {"runtime.convT32", "number in an interface", 0},
    {"runtime.convT16", "number in an interface", 0},
    {"runtime.convT", "", 1},
    {"runtime.concatstring", "string", 0},
    {"runtime.slicebytetostring", "string", 0},
    {"runtime.slicerunetostring", "string", 0},
    {"runtime.intstring", "string", 0},
    {"runtime.stringtoslicebyte", "[]uint8", 0},
    {"runtime.concatbyte", "[]uint8", 0},
    {"runtime.stringtoslicerune", "[]int32", 0},
};

/* A name is a byte of flags, its length in groups of 7 bits, and its text. */
static const char *name_of(struct arena *arena, struct binary *binary, uint64_t address)
{
    struct range types = gotable_types(binary);
    struct description type;
    if (address < types.start || address >= types.end ||
        !elf_file_read(binary->file, address, &type, sizeof(type)) || !(type.kind & KIND_BITS) ||
        (type.kind & KIND_BITS) > LAST_KIND || type.pointer_bytes > type.size ||
        __builtin_popcount(type.alignment) != 1 || type.name >= types.end - types.start)
        return NULL;
    struct bytes name = elf_file_bytes(binary->file, types.start + type.name);
    if (name.size < 4)
        return NULL;
    bool is_long = name.at[1] & 0x80, has_star = type.flags & HAS_EXTRA_STAR;
    size_t length = (name.at[1] & 0x7fU) | (is_long ? (size_t)name.at[2] << 7 : 0),
           skipped = 2U + is_long;
    if (length <= has_star || length > name.size - skipped || (has_star && name.at[skipped] != '*'))
        return NULL;
    return arena_strndup(arena, (const char *)name.at + skipped + has_star, length - has_star);
}

const char *go_allocated_type(struct arena *arena, struct binary *binary, uint64_t address)
{
    struct error ignored;
    const struct code *code = code_around(binary, address, &ignored);
    const struct node *call = code ? code_node(code, address) : NULL;
    const struct symbol *callee =
        call && call->insn.flow == FLOW_CALL
            ? symbols_function_at(binary_symbols(binary), call->insn.target)
            : NULL;
    for (size_t i = 0; callee && i < COUNT_OF(allocators); i++) {
        int argument = allocators[i].argument;
        uint64_t type;
        if (!text_starts(callee->name, allocators[i].callee))
            continue;
        if (!argument)
            return allocators[i].text;
        uint8_t reg = binary->traits->convention()->arguments[argument - 1];
        const char *name =
            value_constant(code, call, reg, &type) ? name_of(arena, binary, type) : NULL;
        if (name)
            return arena_printf(arena, "%s%s", allocators[i].text, name);
    }
    return NULL;
}
