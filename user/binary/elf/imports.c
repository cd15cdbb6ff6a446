#include "binary/elf/imports.h"

#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "binary/elf/symbols.h"

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got"};

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct import *)a)->address, ((const struct import *)b)->address);
}

const struct import *imports_at(const import_vec *imports, uint64_t address)
{
    struct import key = {.address = address};
    return imports->len ? bsearch(&key, imports->at, imports->len, sizeof(key), by_address) : NULL;
}

static bool fills_slot(const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    return type == arch->slot_relocations[0] || type == arch->slot_relocations[1];
}

static void read_slots(struct arena *arena, import_vec *slots, struct bytes relocations,
                       const struct symbol_table *table)
{
    for (size_t i = 0; i < relocations.size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela relocation;
        memcpy(&relocation, relocations.at + i * sizeof(relocation), sizeof(relocation));
        uint64_t index = ELF64_R_SYM(relocation.r_info);
        const char *name = symbol_table_name(table, index);
        if (!name || !fills_slot(&relocation))
            continue;
        const Elf64_Sym *symbol = &table->entries[index];
        bool defined = symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
        vec_push(arena, slots, {relocation.r_offset, name, defined ? symbol->st_value : 0});
    }
}

/* A stub starts after the previous stub's jump or padding, and ends in a jump through a slot. */
static void read_stubs(struct arena *arena, import_vec *stubs, const import_vec *slots,
                       const struct elf_file *file, const char *section)
{
    uint64_t base = 0;
    struct bytes bytes = elf_file_section_bytes(file, section, &base);
    struct machine_code code = {base, bytes.at, bytes.size};
    struct insn insn;
    uint64_t start = base;
    for (uint64_t at = base; arch->decode(code, at, &insn); at = insn_end(&insn)) {
        const struct import *slot = insn.flow == FLOW_JUMP ? imports_at(slots, insn.refers) : NULL;
        if (slot)
            vec_push(arena, stubs, {start, slot->name, slot->definition});
        if (insn.flow == FLOW_JUMP || insn.padding)
            start = insn_end(&insn);
    }
}

import_vec imports_read(struct arena *arena, const struct elf_file *file)
{
    import_vec imports = {0}, stubs = {0};
    struct symbol_table table;
    if (!symbol_table_read(&table, file, ".dynsym"))
        return imports;
    read_slots(arena, &imports, elf_file_section_bytes(file, ".rela.plt", NULL), &table);
    read_slots(arena, &imports, elf_file_section_bytes(file, ".rela.dyn", NULL), &table);
    vec_sort(&imports, by_address);

    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        read_stubs(arena, &stubs, &imports, file, stub_sections[i]);
    vec_each(stub, &stubs)
        vec_push(arena, &imports, *stub);
    arena_drop(arena, stubs.at);
    vec_sort(&imports, by_address);
    return imports;
}

bool imports_in_stub(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++) {
        uint64_t base = 0;
        size_t size = elf_file_section_bytes(file, stub_sections[i], &base).size;
        if (address - base < size)
            return true;
    }
    return false;
}

bool imports_copied_into_data(const struct elf_file *file, uint64_t function)
{
    struct symbol_table table;
    if (!symbol_table_read(&table, file, ".dynsym"))
        return false;
    struct bytes relocations = elf_file_section_bytes(file, ".rela.dyn", NULL);
    for (size_t i = 0; i < relocations.size / sizeof(Elf64_Rela); i++) {
        Elf64_Rela relocation;
        memcpy(&relocation, relocations.at + i * sizeof(relocation), sizeof(relocation));
        uint64_t index = ELF64_R_SYM(relocation.r_info);
        if (!fills_slot(&relocation) && symbol_table_name(&table, index) &&
            table.entries[index].st_value == function)
            return true;
    }
    return false;
}
