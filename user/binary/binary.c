#include "binary/binary.h"

#include <inttypes.h>

#include "binary/elf/names.h"

#define MAX_EFFORT 32000000

void binary_init(struct binary *binary, struct elf_file *file, const struct debug_search *search,
                 const struct traits *traits)
{
    *binary = (struct binary){
        .file = file, .search = search, .traits = traits, .symbols.arena = &binary->arena};
    binary->stripped = !symbols_add(&binary->symbols, file, ".symtab");
    symbols_add(&binary->symbols, file, ".dynsym");
}

void binary_release(struct binary *binary)
{
    dwarf_end(binary->dwarf);
    dwarf_end(binary->shared_dwarf);
    frames_release(&binary->frames);
    elf_file_free(binary->debug);
    elf_file_free(binary->shared_debug);
    elf_file_free(binary->embedded_debug);
    arena_release(&binary->arena);
}

bool binary_spend(struct binary *binary, uint64_t steps)
{
    binary->effort += steps;
    return binary->effort <= MAX_EFFORT;
}

int binary_check(const struct binary *binary, struct error *error)
{
    const struct elf_file *files[] = {binary->debug, binary->shared_debug};
    if (elf_file_check(binary->file, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && elf_file_check(files[i], error) < 0)
            return -1;
    if (binary->effort <= MAX_EFFORT)
        return 0;
    error_set(error, 0, "%s takes more work to analyse than gctrace gives one file",
              binary->file->path);
    return advise(error, "ask for fewer functions; if it is a real runtime, please report it");
}

static bool has_dwarf(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_file_section(file, ".debug_info", &header) ||
           elf_file_section(file, ".zdebug_info", &header);
}

struct symbols *binary_symbols(struct binary *binary)
{
    if (binary->has_debug)
        return &binary->symbols;
    binary->has_debug = true;
    if (binary->stripped || !has_dwarf(binary->file))
        binary->debug =
            debug_file_find(&binary->arena, binary->file, binary->search, &binary->refused_debug);
    if (binary->debug && symbols_add(&binary->symbols, binary->debug, ".symtab"))
        binary->stripped = false;
    struct symbol_table functions;
    if (binary->stripped && binary->traits->read_stripped_symbols &&
        binary->traits->read_stripped_symbols(&binary->arena, binary->file, &functions)) {
        symbols_add_table(&binary->symbols, functions);
        binary->stripped = false;
    }
    if (binary->stripped)
        binary->embedded_debug = debug_file_embedded(binary->file);
    if (binary->embedded_debug && symbols_add(&binary->symbols, binary->embedded_debug, ".symtab"))
        binary->stripped = false;
    return &binary->symbols;
}

const struct frames *binary_frames(struct binary *binary)
{
    if (!binary->has_frames)
        frames_init(&binary->frames, &binary->arena, binary->file);
    binary->has_frames = true;
    return &binary->frames;
}

const import_vec *binary_imports(struct binary *binary)
{
    if (!binary->has_imports)
        binary->imports = imports_read(&binary->arena, binary->file);
    binary->has_imports = true;
    return &binary->imports;
}

/* libdw inflates every section that it sees, and planning reads no lines and no variables. */
static Dwarf *open_dwarf(const struct elf_file *file)
{
    static const char *const unread[] = {".debug_line", ".debug_loc", ".debug_loclists",
                                         ".debug_macro"};
    for (size_t i = 0; i < COUNT_OF(unread); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_file_section(file, unread[i], &header);
        header.sh_type = SHT_NOBITS;
        if (section)
            gelf_update_shdr(section, &header);
    }
    return elf_file_dwarf(file);
}

Dwarf *binary_dwarf(struct binary *binary)
{
    if (binary->has_dwarf)
        return binary->dwarf;
    binary->has_dwarf = true;
    binary_symbols(binary);
    const struct elf_file *file = has_dwarf(binary->file) ? binary->file : binary->debug;
    if (!file)
        return NULL;

    /* Left to itself, libdw would open whatever path the file names, outside the target's root. */
    bool needs_shared;
    binary->shared_debug = debug_file_find_shared(file, binary->search, &needs_shared);
    if (binary->shared_debug)
        binary->shared_dwarf = open_dwarf(binary->shared_debug);
    if (needs_shared && !binary->shared_dwarf)
        return NULL;
    binary->dwarf = open_dwarf(file);
    if (binary->dwarf && binary->shared_dwarf)
        dwarf_setalt(binary->dwarf, binary->shared_dwarf);
    return binary->dwarf;
}

/* Only code that follows the platform's conventions has entries in .eh_frame. */
const struct traits *binary_traits_at(struct binary *binary, uint64_t address)
{
    struct range range;
    return binary->traits == &c_traits || frames_range(binary_frames(binary), address, &range)
               ? &c_traits
               : binary->traits;
}

bool binary_range(struct binary *binary, uint64_t address, struct range *range)
{
    if (!frames_range(binary_frames(binary), address, range)) {
        const struct symbol *symbol = symbols_function_at(binary_symbols(binary), address);
        if (!symbol)
            return false;
        *range = (struct range){symbol->address, symbol->address + symbol->size};
    }
    const struct segment *segment = elf_file_segment(binary->file, range->start);
    if (!segment || !segment->executable)
        return false;
    if (range->end - segment->address > segment->bytes.size)
        range->end = segment->address + segment->bytes.size;
    return range_has(*range, address);
}

bool binary_decode(struct binary *binary, struct range range, uint64_t address, struct insn *insn)
{
    return address < range.end && binary_spend(binary, 1) &&
           arch->decode(elf_file_code(binary->file, address), address, insn) &&
           insn_end(insn) <= range.end;
}

struct callee binary_callee(struct binary *binary, const struct insn *insn)
{
    const struct import *import = imports_at(binary_imports(binary), insn->target ?: insn->refers);
    return import ? (struct callee){import->definition, import->name}
                  : (struct callee){insn->target, NULL};
}

const char *binary_describe(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = symbols_function_at(binary_symbols(binary), address);
    return symbol ? name_demangle(&binary->arena, symbol->name)
                  : arena_printf(&binary->arena, "%#" PRIx64, address);
}
