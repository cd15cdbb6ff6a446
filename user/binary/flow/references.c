#include "binary/flow/references.h"

#include <string.h>

#include "base/text.h"

#define MAX_STRINGS 16
#define MAX_REFERENCES 1024

u64_vec references_strings(struct arena *arena, const struct elf_file *file, const char *text)
{
    u64_vec found = {0};
    size_t length = text_ends(text, "*") ? strlen(text) - 1 : strlen(text) + 1;
    uint64_t base = 0;
    struct bytes data = elf_file_section_bytes(file, ".rodata", &base);
    const uint8_t *at;
    /* The linker merges strings into the tails of longer ones, so a match need not follow a NUL. */
    for (size_t done = 0; length && done < data.size && found.len < MAX_STRINGS &&
                          (at = memmem(data.at + done, data.size - done, text, length));) {
        done = (size_t)(at - data.at);
        vec_push(arena, &found, base + done++);
    }
    return found;
}

static struct reference reference_at(struct binary *binary, uint64_t place)
{
    struct error ignored;
    /* A stub's own jump through its slot is not a use. */
    struct code *code =
        imports_in_stub(binary->file, place) ? NULL : code_around(binary, place, &ignored);
    return (struct reference){code, code ? code_node(code, place) : NULL};
}

static u64_vec candidates(struct arena *arena, struct binary *binary, uint64_t address)
{
    u64_vec places = {0};
    vec_each(segment, &binary->file->segments)
        if (segment->executable && binary_spend(binary, segment->bytes.size / INSN_SCAN_STEP))
            arch->scan_references(arena, segment_code(segment), address,
                                  !binary->file->position_independent, &places);
    return places;
}

/* The functions around the places, each once. A place can stand for several uses in a function. */
static code_vec hosts_of(struct arena *arena, struct binary *binary, const u64_vec *places)
{
    code_vec hosts = {0};
    u64_vec entries = {0};
    vec_each(place, places) {
        struct code *code = reference_at(binary, *place).code;
        if (code && u64_vec_add(arena, &entries, code->entry->insn.address) &&
            binary_spend(binary, code->nodes.len / 16))
            vec_push(arena, &hosts, code);
    }
    return hosts;
}

int references_to(struct arena *arena, struct binary *binary, uint64_t address,
                  reference_vec *found, struct error *error)
{
    u64_vec places = candidates(arena, binary, address);
    if (places.len > MAX_REFERENCES)
        return fail(error, "it is used in more than %d places", MAX_REFERENCES);
    code_vec hosts = hosts_of(arena, binary, &places);
    vec_each(host, &hosts)
        vec_each(node, &(*host)->nodes)
            if (node->insn.refers == address || node->insn.target == address)
                vec_push(arena, found, {*host, node});
    return 0;
}

static int calls_to(struct arena *arena, struct binary *binary, uint64_t address,
                    reference_vec *found, struct error *error)
{
    reference_vec uses = {0};
    if (references_to(arena, binary, address, &uses, error) < 0)
        return -1;
    vec_each(use, &uses)
        if (node_is_call(use->node))
            vec_push(arena, found, *use);
    return 0;
}

int references_calls(struct arena *arena, struct binary *binary, uint64_t function,
                     reference_vec *found, struct error *error)
{
    vec_each(import, binary_imports(binary))
        if (import->definition == function &&
            calls_to(arena, binary, import->address, found, error) < 0)
            return -1;
    return calls_to(arena, binary, function, found, error);
}

int references_import_calls(struct arena *arena, struct binary *binary, const char *name,
                            reference_vec *found, struct error *error)
{
    vec_each(import, binary_imports(binary))
        if (text_equal(import->name, name) &&
            calls_to(arena, binary, import->address, found, error) < 0)
            return -1;
    return 0;
}

int references_markers(struct arena *arena, struct binary *binary, int32_t marker,
                       reference_vec *found, struct error *error)
{
    u64_vec places = {0};
    vec_each(segment, &binary->file->segments)
        if (segment->executable)
            arch->scan_constants(arena, segment_code(segment), marker, &places);
    if (places.len > MAX_REFERENCES)
        return fail(error, "%d is used in more than %d places", marker, MAX_REFERENCES);
    code_vec hosts = hosts_of(arena, binary, &places);
    vec_each(host, &hosts)
        vec_each(node, &(*host)->nodes)
            if (node->insn.sets_header && node->insn.refers == (uint64_t)(int64_t)marker)
                vec_push(arena, found, {*host, node});
    return 0;
}

/*
 * Whether the address is stored in any segment, which includes the dynamic symbols, relocations and
 * ELF header. In a position-independent file only those hold addresses, and they are aligned.
 */
static bool is_in_data(const struct elf_file *file, uint64_t address, struct bytes except)
{
    vec_each(segment, &file->segments) {
        const uint8_t *at = segment->bytes.at, *end = at + segment->bytes.size;
        for (; (at = memmem(at, (size_t)(end - at), &address, sizeof(address))); at++)
            if ((uintptr_t)at - (uintptr_t)except.at >= except.size &&
                (!file->position_independent ||
                 (size_t)(at - file->image.at) % sizeof(address) == 0))
                return true;
    }
    return false;
}

/* A library reaches a function that it exports through the GOT, also to take its address. */
static bool export_is_only_called(struct binary *binary, uint64_t function)
{
    reference_vec uses = {0};
    struct error ignored;
    vec_each(import, binary_imports(binary))
        if (import->definition == function &&
            references_to(&binary->arena, binary, import->address, &uses, &ignored) < 0)
            return false;
    vec_each(use, &uses)
        if (!node_is_call(use->node))
            return false;
    return !imports_copied_into_data(binary->file, function);
}

bool references_are_all_calls(struct binary *binary, uint64_t function, bool internal)
{
    struct bytes exports =
        internal ? elf_file_section_bytes(binary->file, ".dynsym", NULL) : (struct bytes){0};
    if (is_in_data(binary->file, function, exports) ||
        (internal && !export_is_only_called(binary, function)))
        return false;
    u64_vec places = candidates(&binary->arena, binary, function);
    for (size_t i = 0; i < places.len && i < MAX_REFERENCES; i++) {
        const struct node *node = reference_at(binary, places.at[i]).node;
        bool enters = node && node->insn.target == function;
        /* The instruction may complete the address from a page that addresses_join() lost. */
        bool is_unclear = node && arch->splits_addresses && !enters && !node->insn.refers;
        if (!node || is_unclear || node->insn.refers == function || (enters && !node_is_call(node)))
            return false;
    }
    return places.len <= MAX_REFERENCES;
}
