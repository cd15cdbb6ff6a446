#include "binary/elf/symbols.h"

#include <stdalign.h>
#include <string.h>

#include "binary/elf/names.h"

#define MAX_MATCHES 256
#define MAX_NAME 65536

bool symbol_table_read(struct symbol_table *table, const struct elf_file *file, const char *section)
{
    GElf_Shdr header;
    Elf_Scn *found = elf_file_section(file, section, &header);
    if (!found)
        return false;
    Elf_Data *entries = elf_getdata(found, NULL);
    struct bytes names = elf_file_strings(file, header.sh_link);
    if (!entries || !names.size || entries->d_type != ELF_T_SYM ||
        (uintptr_t)entries->d_buf % alignof(Elf64_Sym))
        return false;
    *table = (struct symbol_table){entries->d_buf, entries->d_size / sizeof(Elf64_Sym), names};
    return true;
}

const char *symbol_table_name(const struct symbol_table *table, size_t index)
{
    if (index >= table->count || table->entries[index].st_name >= table->names.size)
        return NULL;
    return (const char *)table->names.at + table->entries[index].st_name;
}

void symbols_add_table(struct symbols *symbols, struct symbol_table table)
{
    vec_push(symbols->arena, &symbols->tables, table);
    symbols->searches.len = 0;
    symbols->has_functions = false;
}

bool symbols_add(struct symbols *symbols, const struct elf_file *file, const char *section)
{
    struct symbol_table table;
    if (!symbol_table_read(&table, file, section))
        return false;
    symbols_add_table(symbols, table);
    return true;
}

static bool read_symbol(const struct symbol_table *table, size_t index, bool is_thread_local,
                        struct symbol *symbol)
{
    const Elf64_Sym *entry = &table->entries[index];
    *symbol = (struct symbol){symbol_table_name(table, index), entry->st_value, entry->st_size,
                              ELF64_ST_TYPE(entry->st_info)};
    return symbol->name && entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS &&
           symbol->type != STT_SECTION && (symbol->type == STT_TLS) == is_thread_local;
}

/*
 * Sets a bit for each offset in the string table at which a string that contains the stem starts.
 * One pass over the table is far cheaper than demangling, or even searching, every name.
 */
static uint8_t *mark_names(struct arena *arena, struct bytes names, const char *stem)
{
    uint8_t *marks = NULL;
    size_t length = strlen(stem), done = 0;
    const uint8_t *at;
    while (length && (at = memmem(names.at + done, names.size - done, stem, length))) {
        if (!marks)
            marks = arena_alloc(arena, names.size / 8 + 1, 1);
        size_t offset = (size_t)(at - names.at);
        for (size_t i = offset + 1; i-- > done && names.at[i];)
            marks[i / 8] |= (uint8_t)(1U << i % 8);
        done = offset + 1;
    }
    return marks;
}

bool symbol_vec_has(const symbol_vec *symbols, uint64_t address)
{
    vec_each(symbol, symbols)
        if (symbol->address == address)
            return true;
    return false;
}

static symbol_vec search(struct arena *arena, const struct symbols *symbols, const char *name,
                         bool is_thread_local)
{
    symbol_vec found = {0};
    enum name_match best = NAME_STARTS_WITH;
    const char *stem = name_stem(arena, name);
    vec_each(table, &symbols->tables) {
        uint8_t *marks = mark_names(arena, table->names, stem);
        for (size_t i = 0; marks && i < table->count; i++) {
            size_t offset = table->entries[i].st_name;
            struct symbol symbol;
            if (offset >= table->names.size || !(marks[offset / 8] >> offset % 8 & 1) ||
                !read_symbol(table, i, is_thread_local, &symbol) ||
                strnlen(symbol.name, MAX_NAME) == MAX_NAME)
                continue;
            enum name_match match = name_match(symbol.name, name);
            if (match > best) {
                best = match;
                found.len = 0;
            }
            if (match == best && found.len < MAX_MATCHES && !symbol_vec_has(&found, symbol.address))
                vec_push(arena, &found, symbol);
        }
        arena_drop(arena, marks);
    }
    return found;
}

symbol_vec symbols_find(struct arena *arena, struct symbols *symbols, const char *name)
{
    const struct symbol_search *known = NULL;
    vec_each(earlier, &symbols->searches)
        known = strcmp(earlier->name, name) == 0 ? earlier : known;
    if (!known)
        known = vec_push(
            symbols->arena, &symbols->searches,
            {arena_strdup(symbols->arena, name), search(symbols->arena, symbols, name, false)});
    symbol_vec found = {0};
    vec_each(symbol, &known->found)
        vec_push(arena, &found, *symbol);
    return found;
}

symbol_vec symbols_find_thread_local(struct arena *arena, const struct symbols *symbols,
                                     const char *name)
{
    return search(arena, symbols, name, true);
}

static int by_address_then_size(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->size, b->size);
}

static void index_functions(struct symbols *symbols)
{
    symbols->has_functions = true;
    symbols->functions.len = 0;
    vec_each(table, &symbols->tables) {
        for (size_t i = 0; i < table->count; i++) {
            struct symbol symbol;
            if (read_symbol(table, i, false, &symbol) &&
                (symbol.type == STT_FUNC || symbol.type == STT_NOTYPE))
                vec_push(symbols->arena, &symbols->functions, symbol);
        }
    }
    vec_sort(&symbols->functions, by_address_then_size);
    struct symbol *all = symbols->functions.at;
    size_t kept = 0;
    for (size_t i = 0; i < symbols->functions.len; i++) {
        /* A label inside a function is not a function. */
        if (!all[i].size && kept && all[i].address - all[kept - 1].address < all[kept - 1].size)
            continue;
        if (kept && !all[kept - 1].size)
            all[kept - 1].size = all[i].address - all[kept - 1].address;
        all[kept++] = all[i];
    }
    symbols->functions.len = kept;
}

const struct symbol *symbols_function_at(struct symbols *symbols, uint64_t address)
{
    if (!symbols->has_functions)
        index_functions(symbols);
    size_t low = 0, high = symbols->functions.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (symbols->functions.at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &symbols->functions.at[low - 1] : NULL;
    return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}
