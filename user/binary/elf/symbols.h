/* The symbols of one program, from any number of tables. */
#pragma once

#include "binary/elf/elffile.h"

struct symbol {
    const char *name;
    uint64_t address, size;
    uint8_t type; /* STT_FUNC, STT_OBJECT, ... */
};

typedef VEC(struct symbol) symbol_vec;

bool symbol_vec_has(const symbol_vec *symbols, uint64_t address);

struct symbol_table {
    const Elf64_Sym *entries;
    size_t count;
    struct bytes names;
};

struct symbol_search {
    const char *name;
    symbol_vec found;
};

struct symbols {
    struct arena *arena;
    VEC(struct symbol_table) tables;
    VEC(struct symbol_search) searches; /* so far */
    symbol_vec functions;               /* by address; built on demand */
    bool has_functions;
};

/* Adds the file's .symtab or .dynsym, and says whether it had one. The file must stay open. */
bool symbols_add(struct symbols *symbols, const struct elf_file *file, const char *section);
void symbols_add_table(struct symbols *symbols, struct symbol_table table);
bool symbol_table_read(struct symbol_table *table, const struct elf_file *file,
                       const char *section);
/* NULL if the entry's name is out of bounds. */
const char *symbol_table_name(const struct symbol_table *table, size_t index);

/* The defined symbols that match best (see names.h), one for each address. */
symbol_vec symbols_find(struct arena *arena, struct symbols *symbols, const char *name);
/* The same for variables that each thread has. Their addresses are offsets in the file's block. */
symbol_vec symbols_find_thread_local(struct arena *arena, const struct symbols *symbols,
                                     const char *name);
/* The function around the address, or NULL. One without a size reaches to the next. */
const struct symbol *symbols_function_at(struct symbols *symbols, uint64_t address);
