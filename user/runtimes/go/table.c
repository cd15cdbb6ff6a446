#include "runtimes/go/table.h"

#include <string.h>

#include "arch/arch.h"
#include "binary/elf/pointers.h"

#define MAX_CANDIDATES 64
#define MAX_FUNCTIONS 4000000
/* Words of the runtime's moduledata, which starts with a pointer to the table. */
#define MODULE_MIN_PC 20
#define MODULE_MAX_PC 21
#define MODULE_TEXT 22
/* Its types start at one of these, and their end and the data of functions follow. */
#define MODULE_FIRST_TYPES 35
#define MODULE_LAST_TYPES 37
#define TYPES_TO_FUNCTION_DATA 3

#define MAGIC_OF_1_18 0xfffffff0
#define INLINED_TABLE 2 /* among a function's tables, and among its data */
#define INLINED_DATA 3
#define MOST_INLINED 100

struct header {
    uint32_t magic;
    uint8_t padding[2], quantum, pointer_size;
    uint64_t functions, files, text, names, units, file_names, pc_tables, entries;
};

struct entry {
    uint32_t text_offset, function_offset;
};

struct go_table {
    const struct elf_file *file;
    uint64_t address;
    struct bytes bytes;
    struct header header;
    uint64_t text, function_data; /* the second is 0 if it was not found */
    struct range types;
};

struct function {
    uint32_t text_offset, name, arguments, defer_return, frames, files, lines, tables, unit;
};

static struct entry entry_at(const struct go_table *table, uint64_t index)
{
    struct entry entry;
    memcpy(&entry, table->bytes.at + table->header.entries + index * sizeof(entry), sizeof(entry));
    return entry;
}

static bool read_header(struct go_table *table, uint64_t address)
{
    struct header *header = &table->header;
    table->address = address;
    table->bytes = elf_file_bytes(table->file, address);
    size_t size = table->bytes.size;
    return elf_file_read(table->file, address, header, sizeof(*header)) &&
           (header->magic & ~1U) == MAGIC_OF_1_18 && header->names >= sizeof(*header) &&
           header->names < header->units && header->units <= header->entries &&
           header->entries < size && header->functions && header->functions <= MAX_FUNCTIONS &&
           header->functions < (size - header->entries) / sizeof(struct entry) &&
           !table->bytes.at[header->units - 1];
}

/*
 * An external linker can merge the table into another section, so it is found by its first bytes.
 */
static bool find_header(struct go_table *table)
{
    const uint8_t after_version[] = {0xff, 0xff, 0xff, 0, 0, arch->alignment, sizeof(uint64_t)};
    uint64_t address = 0;
    if (elf_file_section_bytes(table->file, ".gopclntab", &address).size)
        return read_header(table, address);
    vec_each(segment, &table->file->segments) {
        const uint8_t *start = segment->bytes.at, *at = start;
        for (int i = 0;
             i < MAX_CANDIDATES && (at = memmem(at, segment->bytes.size - (size_t)(at - start),
                                                after_version, sizeof(after_version)));
             i++, at++)
            if (read_header(table, segment->address + (uint64_t)(at - start) - 1))
                return true;
    }
    return false;
}

/* The start of Go's code if `module` is the moduledata, as proved by its bounds; else 0. */
static uint64_t text_from_module(const struct go_table *table, uint64_t module)
{
    uint64_t text = pointer_at(table->file, module + MODULE_TEXT * sizeof(uint64_t));
    uint64_t first = pointer_at(table->file, module + MODULE_MIN_PC * sizeof(uint64_t));
    uint64_t last = pointer_at(table->file, module + MODULE_MAX_PC * sizeof(uint64_t));
    bool agrees = first == text + entry_at(table, 0).text_offset &&
                  last == text + entry_at(table, table->header.functions).text_offset;
    return agrees ? text : 0;
}

/* Since Go 1.26 the header leaves it out, and with cgo it is not the start of .text. */
static uint64_t find_text(const struct go_table *table)
{
    uint64_t text = pointer_at(table->file, table->address + offsetof(struct header, text));
    struct arena scratch = {0};
    u64_vec modules = text ? (u64_vec){0} : pointers_to(&scratch, table->file, table->address);
    for (size_t i = 0; !text && i < modules.len; i++)
        text = text_from_module(table, modules.at[i]);
    arena_release(&scratch);
    return text;
}

bool gotable_read(struct arena *arena, const struct elf_file *file, struct symbol_table *symbols)
{
    struct go_table table = {.file = file};
    uint64_t text = find_header(&table) ? find_text(&table) : 0;
    if (!text)
        return false;
    const struct header *header = &table.header;
    Elf64_Sym *entries = arena_array(arena, Elf64_Sym, header->functions);
    for (uint64_t i = 0; i < header->functions; i++) {
        struct entry entry = entry_at(&table, i);
        uint32_t end = entry_at(&table, i + 1).text_offset;
        struct {
            uint32_t text_offset, name;
        } function;
        if (!elf_file_read(file, table.address + header->entries + entry.function_offset, &function,
                           sizeof(function)) ||
            function.text_offset != entry.text_offset || end < entry.text_offset)
            return false;
        entries[i] = (Elf64_Sym){.st_name = function.name,
                                 .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                                 .st_shndx = 1,
                                 .st_value = text + entry.text_offset,
                                 .st_size = end - entry.text_offset};
    }
    *symbols =
        (struct symbol_table){entries,
                              header->functions,
                              {table.bytes.at + header->names, header->units - header->names}};
    return true;
}

static bool take_number(struct bytes *bytes, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; bytes->size && shift < 32; shift += 7) {
        uint8_t byte = *bytes->at;
        *bytes = (struct bytes){bytes->at + 1, bytes->size - 1};
        *number |= (uint32_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}

/* A table has pairs: a change of the value, with its sign last, and how much code has that value.
 */
static bool value_at(const struct go_table *table, uint32_t offset, uint64_t place, uint32_t *value)
{
    struct bytes pairs =
        elf_file_bytes(table->file, table->address + table->header.pc_tables + offset);
    uint32_t change, length;
    *value = UINT32_MAX;
    for (uint64_t reached = 0; offset && take_number(&pairs, &change) && (change || !reached) &&
                               take_number(&pairs, &length);) {
        *value += change & 1 ? ~(change >> 1) : change >> 1;
        reached += (uint64_t)length * arch->alignment;
        if (reached > place)
            return true;
    }
    return false;
}

/* Read-only data starts with the types, unless the file is position-independent. */
static void find_module_parts(struct go_table *table)
{
    struct arena scratch = {0};
    u64_vec modules = pointers_to(&scratch, table->file, table->address);
    uint64_t types = table->header.magic == MAGIC_OF_1_18 ? MODULE_FIRST_TYPES : MODULE_LAST_TYPES;
    vec_each(module, &modules) {
        if (text_from_module(table, *module) != table->text)
            continue;
        uint64_t words = *module + types * sizeof(uint64_t);
        table->types = (struct range){pointer_at(table->file, words),
                                      pointer_at(table->file, words + sizeof(uint64_t))};
        table->function_data =
            pointer_at(table->file, words + TYPES_TO_FUNCTION_DATA * sizeof(uint64_t));
    }
    arena_release(&scratch);
}

/* Its text is 0 if the file has none. */
static const struct go_table *table_of(struct binary *binary)
{
    struct go_table *table = binary->traits_data;
    if (table)
        return table;
    table = binary->traits_data = arena_new(&binary->arena, struct go_table);
    table->file = binary->file;
    table->text = find_header(table) ? find_text(table) : 0;
    if (table->text)
        find_module_parts(table);
    return table;
}

struct range gotable_types(struct binary *binary)
{
    return table_of(binary)->types;
}

/* The address of the record of the function around this offset in the code, or 0. */
static uint64_t function_around(const struct go_table *table, uint64_t offset)
{
    uint64_t low = 0;
    if (offset >= entry_at(table, table->header.functions).text_offset)
        return 0;
    for (uint64_t high = table->header.functions; high - low > 1;) {
        uint64_t middle = (low + high) / 2;
        *(entry_at(table, middle).text_offset <= offset ? &low : &high) = middle;
    }
    return table->address + table->header.entries + entry_at(table, low).function_offset;
}

/* UINT32_MAX if it cannot be read, which also stands for "none" in the tables. */
static uint32_t number_at(const struct go_table *table, uint64_t address)
{
    uint32_t number;
    return elf_file_read(table->file, address, &number, sizeof(number)) ? number : UINT32_MAX;
}

static struct source_frame line_at(const struct go_table *table, const struct function *function,
                                   uint64_t place)
{
    const struct header *header = &table->header;
    struct source_frame frame = {0};
    uint32_t file;
    if (!value_at(table, function->lines, place, &frame.line) ||
        !value_at(table, function->files, place, &file))
        return (struct source_frame){0};
    uint64_t unit = table->address + header->units + (uint64_t)function->unit * sizeof(file);
    frame.file = elf_file_string(table->file, table->address + header->file_names +
                                                  number_at(table, unit + file * sizeof(file)));
    return frame.file ? frame : (struct source_frame){0};
}

/* Names the function that is inlined at the place, and moves that to its call. NULL if none is. */
static const char *leave_inlined(const struct go_table *table, uint64_t record,
                                 const struct function *function, uint64_t *place)
{
    /* 1.20 added a line to each function, and took three fields from each inlined call. */
    bool is_old = table->header.magic == MAGIC_OF_1_18;
    uint64_t tables = record + sizeof(*function) + (is_old ? 4 : 8),
             data = tables + (uint64_t)function->tables * sizeof(uint32_t);
    uint32_t data_count = number_at(table, tables - sizeof(uint32_t)) >> 24, index,
             calls = number_at(table, data + INLINED_DATA * sizeof(uint32_t));
    if (!table->function_data || function->tables <= INLINED_TABLE || data_count <= INLINED_DATA ||
        calls == UINT32_MAX ||
        !value_at(table, number_at(table, tables + INLINED_TABLE * sizeof(uint32_t)), *place,
                  &index) ||
        index == UINT32_MAX)
        return NULL;
    uint64_t name_field =
        table->function_data + calls + (is_old ? index * 20ULL + 12 : index * 16ULL + 4);
    uint64_t name = table->header.names + number_at(table, name_field);
    *place = number_at(table, name_field + sizeof(uint32_t));
    /* A name starts after the end of another. */
    return name < table->header.units && !table->bytes.at[name - 1]
               ? (const char *)table->bytes.at + name
               : "[inlined]";
}

frame_vec gotable_frames(struct arena *arena, struct binary *binary, uint64_t address)
{
    const struct go_table *table = table_of(binary);
    uint64_t record = table->text ? function_around(table, address - table->text) : 0;
    struct function function;
    frame_vec frames = {0};
    if (!record || !elf_file_read(table->file, record, &function, sizeof(function)))
        return frames;
    uint64_t place = address - table->text - function.text_offset;
    struct source_frame *frame;
    do {
        frame = vec_push(arena, &frames, line_at(table, &function, place));
        frame->function = leave_inlined(table, record, &function, &place);
    } while (frame->function && frames.len < MOST_INLINED);
    return frames;
}
