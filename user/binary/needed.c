#include "binary/needed.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define USUAL_DIRECTORIES "/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib"

static string_vec dynamic_strings(struct arena *arena, const struct elf_file *file, int64_t tag)
{
    string_vec strings = {0};
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *text =
            entry.d_tag == tag ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (text)
            vec_push(arena, &strings, text);
    }
    return strings;
}

static const char *search(struct arena *arena, const struct elf_file *file, const char *directories,
                          const char *name)
{
    char *rest = arena_strdup(arena, directories);
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *path =
            text_starts(directory, "$ORIGIN")
                ? arena_printf(arena, "%.*s.%s/%s", (int)(text_basename(file->path) - file->path),
                               file->path, directory + strlen("$ORIGIN"), name)
                : arena_printf(arena, "%s/%s", directory, name);
        if (access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

string_vec needed_libraries(struct arena *arena, const struct elf_file *file)
{
    string_vec paths = {0}, names = dynamic_strings(arena, file, DT_NEEDED),
               directories = dynamic_strings(arena, file, DT_RUNPATH);
    if (!directories.len)
        directories = dynamic_strings(arena, file, DT_RPATH);
    vec_push(arena, &directories, USUAL_DIRECTORIES);
    vec_each(name, &names) {
        const char *path = search(arena, file, text_join(arena, &directories, ":"), *name);
        if (path)
            vec_push(arena, &paths, path);
    }
    return paths;
}
