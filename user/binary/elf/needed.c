#include "binary/elf/needed.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/text.h"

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

static const char *search(struct arena *arena, const struct elf_file *file, const char *directories,
                          const char *name)
{
    char *rest = arena_strdup(arena, directories);
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        char *path =
            text_starts(directory, "$ORIGIN")
                ? arena_printf(arena, "%.*s.%s/%s", (int)(text_basename(file->path) - file->path),
                               file->path, directory + strlen("$ORIGIN"), name)
                : arena_printf(arena, "%s/%s", directory, name);
        if (access(path, R_OK) == 0)
            return path;
        arena_drop(arena, path);
    }
    return NULL;
}

string_vec needed_libraries(struct arena *arena, const struct elf_file *file)
{
    string_vec paths = {0}, names = dynamic_strings(arena, file, DT_NEEDED),
               directories = dynamic_strings(arena, file, DT_RUNPATH);
    if (!directories.len)
        directories = dynamic_strings(arena, file, DT_RPATH);
    /* Like the loader, this takes the last of several. */
    const char *own = directories.len ? directories.at[directories.len - 1] : NULL;
    const char *usual =
        arena_printf(arena, "/usr/local/lib:%s:/usr/lib64:/usr/lib", arch.library_directory);
    const char *all = own ? arena_printf(arena, "%s:%s", own, usual) : usual;
    vec_each(name, &names) {
        const char *path = search(arena, file, all, *name);
        if (path)
            vec_push(arena, &paths, path);
    }
    return paths;
}
