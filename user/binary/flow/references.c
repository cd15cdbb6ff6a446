#include "binary/flow/references.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define MAX_STRINGS 16
#define MAX_REFERENCES 1024

u64_vec references_strings(struct arena *arena, const struct elf_file *file, const char *text)
{
    u64_vec found = {0};
    size_t length = text_ends(text, "*") ? strlen(text) - 1 : strlen(text) + 1;
    uint64_t base = 0;
    struct bytes data = elf_file_section_bytes(file, ".rodata", &base);
    for (size_t done = 0; length && done < data.size; done += ELF_CHUNK) {
        struct bytes chunk = {data.at + done, MIN(ELF_CHUNK + length - 1, data.size - done)};
        const uint8_t *end = chunk.at + chunk.size;
        /* The linker merges strings into the tails of longer ones, so a match need not follow a
         * NUL. */
        for (const uint8_t *at = chunk.at;
             found.len < MAX_STRINGS && (at = memmem(at, (size_t)(end - at), text, length)); at++)
            vec_push(arena, &found, base + (uint64_t)(at - data.at));
        elf_file_forget(file, chunk);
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

static u64_vec candidates(struct binary *binary, uint64_t address)
{
    vec_each(scan, &binary->scans)
        if (scan->address == address)
            return scan->places;
    u64_vec places = {0};
    vec_each(segment, &binary->file->segments) {
        if (!segment->executable || !binary_spend(binary, segment->bytes.size / INSN_SCAN_STEP))
            continue;
        elf_file_forget(binary->file, binary->file->image);
        arch->scan_references(&binary->arena, segment_code(segment), address,
                              !binary->file->position_independent, &places);
        elf_file_forget(binary->file, segment->bytes);
    }
    vec_push(&binary->arena, &binary->scans, {address, places});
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
    u64_vec places = candidates(binary, address);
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

static bool is_exported(const struct elf_file *file, uint64_t address)
{
    struct symbol_table exports = {0};
    symbol_table_read(&exports, file, ".dynsym");
    for (size_t i = 0; i < exports.count; i++)
        if (exports.entries[i].st_value == address)
            return true;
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
    if (stored_has(&binary->stored, &binary->arena, binary->file, function) ||
        (internal ? !export_is_only_called(binary, function) : is_exported(binary->file, function)))
        return false;
    u64_vec places = candidates(binary, function);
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
