#include "unwind/confined/source.h"

#include <dwarf.h>
#include <fcntl.h>

#include "base/memo.h"
#include "binary/dwarf/dies.h"
#include "binary/elf/names.h"
#include "unwind/answers.h"

/* One stretch of a unit's or a function's code. */
struct extent {
    struct range range; /* first, for range_find() */
    Dwarf_Die die;
};

typedef VEC(struct extent) extent_vec;

struct handle {
    struct elf_file *file;
    Dwarf *dwarf;
};

struct source {
    struct arena arena;
    struct handle own, shared;
    extent_vec units;
    struct memo functions; /* an extent_vec for the offset of each unit that was asked about */
};

static Dwarf_Die *extent_at(const extent_vec *extents, uint64_t address)
{
    struct extent *found = range_find(extents->at, extents->len, sizeof(*found), address);
    return found ? &found->die : NULL;
}

static void add_extents(struct arena *arena, extent_vec *extents, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    /* Linkers move the code that they discard to address 0 or 1. */
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && end > start)
            vec_push(arena, extents, {{start, end}, *die});
}

static void add_functions(struct arena *arena, extent_vec *functions, Dwarf_Die *scope,
                          Dwarf_Die *last)
{
    Dwarf_Die child;
    each_child(&child, scope, last) {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            add_extents(arena, functions, &child);
        add_functions(arena, functions, &child, last);
    }
}

static Dwarf_Die *function_at(struct source *source, Dwarf_Die *unit, uint64_t address)
{
    extent_vec *functions = memo_get(&source->functions, dwarf_dieoffset(unit));
    if (!functions) {
        functions = memo_put(&source->arena, &source->functions, dwarf_dieoffset(unit),
                             arena_new(&source->arena, extent_vec));
        add_functions(&source->arena, functions, unit, &(Dwarf_Die){0});
        vec_sort(functions, range_by_start);
    }
    return extent_at(functions, address);
}

static bool handle_open(struct handle *handle, const struct elf_file *file)
{
    struct error ignored;
    int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    handle->file = fd < 0 ? NULL : elf_file_open(fd, file->path, &ignored);
    handle->dwarf = handle->file ? elf_file_dwarf(handle->file) : NULL;
    return handle->dwarf;
}

static bool open_handles(struct source *source, struct binary *binary)
{
    binary_symbols(binary);
    GElf_Shdr header;
    bool has_own = elf_file_section(binary->file, ".debug_info", &header);
    const struct elf_file *file = has_own || !binary->debug ? binary->file : binary->debug;
    bool needs_shared;
    struct elf_file *shared = debug_file_find_shared(file, binary->search, &needs_shared);
    bool has_shared = shared && handle_open(&source->shared, shared);
    elf_file_free(shared);
    if ((needs_shared && !has_shared) || !handle_open(&source->own, file))
        return false;
    if (has_shared)
        dwarf_setalt(source->own.dwarf, source->shared.dwarf);
    return true;
}

struct source *source_open(struct binary *binary)
{
    struct source *source = arena_new_owner(struct source);
    if (!open_handles(source, binary)) {
        source_free(source);
        return NULL;
    }
    /* The units are indexed by their own ranges, because clang writes no .debug_aranges. */
    Dwarf_Die unit;
    for (Dwarf_Off offset = 0; dies_next_unit(source->own.dwarf, &offset, &unit);)
        add_extents(&source->arena, &source->units, &unit);
    vec_sort(&source->units, range_by_start);
    return source;
}

void source_free(struct source *source)
{
    if (!source)
        return;
    dwarf_end(source->own.dwarf);
    dwarf_end(source->shared.dwarf);
    elf_file_free(source->own.file);
    elf_file_free(source->shared.file);
    arena_release(&source->arena);
}

Dwarf_CFI *source_cfi(struct source *source)
{
    return dwarf_getcfi(source->own.dwarf); /* libdw makes it once, and keeps it */
}

static const char *function_name(struct arena *arena, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return mangled ? name_demangle(arena, mangled) : dwarf_diename(die);
}

static struct source_frame call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_frame){0};
    return (struct source_frame){.file = dwarf_filesrc(files, file, NULL, NULL),
                                 .line = (uint32_t)line};
}

/* Moves the scope to the block or inlined call inside it that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child, last = {0};
    each_child(&child, scope, &last)
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    return false;
}

static struct source_frame line_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (!line || dwarf_lineno(line, &number) != 0 || number <= 0)
        return (struct source_frame){0};
    return (struct source_frame){.file = dwarf_linesrc(line, NULL, NULL), .line = (uint32_t)number};
}

frame_vec source_frames(struct source *source, struct arena *arena, uint64_t address)
{
    frame_vec frames = {0};
    Dwarf_Die *unit = extent_at(&source->units, address);
    if (!unit)
        return frames;
    struct source_frame frame = line_at(unit, address);
    Dwarf_Die *function = function_at(source, unit, address);
    if (function) {
        Dwarf_Die calls[MAX_INLINED], scope = *function;
        size_t count = 0;
        while (count < MAX_INLINED && descend(&scope, address))
            if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
                calls[count++] = scope;
        while (count--) {
            frame.function = function_name(arena, &calls[count]) ?: "[inlined]";
            vec_push(arena, &frames, frame);
            frame = call_site(unit, &calls[count]);
        }
    }
    vec_push(arena, &frames, frame);
    return frames;
}
