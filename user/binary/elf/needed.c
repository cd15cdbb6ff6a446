#include "binary/elf/needed.h"

#include <limits.h>
#include <string.h>

#define MAX_DYNAMIC_ENTRIES 1024

static string_vec dynamic_strings(struct arena *arena, const struct elf_file *file, int64_t tag)
{
    string_vec strings = {0};
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    struct bytes texts = data ? elf_file_strings(file, header.sh_link) : (struct bytes){0};
    for (int i = 0; data && i < MAX_DYNAMIC_ENTRIES && gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag != tag || entry.d_un.d_val >= texts.size)
            continue;
        const char *text = (const char *)texts.at + entry.d_un.d_val;
        if (strnlen(text, PATH_MAX) < PATH_MAX)
            vec_push(arena, &strings, text);
    }
    return strings;
}

string_vec needed_names(struct arena *arena, const struct elf_file *file)
{
    return dynamic_strings(arena, file, DT_NEEDED);
}

const char *needed_run_path(struct arena *arena, const struct elf_file *file)
{
    string_vec paths = dynamic_strings(arena, file, DT_RUNPATH);
    if (!paths.len)
        paths = dynamic_strings(arena, file, DT_RPATH);
    /* Like the loader, this takes the last of several. */
    return paths.len ? paths.at[paths.len - 1] : NULL;
}

/* Linkers give only programs the slot in which the loader leaves an address for debuggers. */
bool linked_as_program(const struct elf_file *file)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    for (int i = 0; data && i < MAX_DYNAMIC_ENTRIES && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_DEBUG || (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE)))
            return true;
    return !file->position_independent;
}
