#include "inspect/libraries.h"

#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/text.h"

static const char *search(struct arena *arena, const char *program, const char *directories,
                          const char *name)
{
    char *rest = arena_strdup(arena, directories);
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        char *path =
            text_starts(directory, "$ORIGIN")
                ? arena_printf(arena, "%.*s.%s/%s", (int)(text_basename(program) - program),
                               program, directory + strlen("$ORIGIN"), name)
                : arena_printf(arena, "%s/%s", directory, name);
        if (access(path, R_OK) == 0)
            return path;
        arena_drop(arena, path);
    }
    return NULL;
}

string_vec libraries_find(struct arena *arena, const char *program, const char *run_path,
                          const string_vec *names)
{
    string_vec paths = {0};
    const char *usual =
        arena_printf(arena, "/usr/local/lib:%s:/usr/lib64:/usr/lib", arch->library_directory);
    const char *all = run_path ? arena_printf(arena, "%s:%s", run_path, usual) : usual;
    vec_each(name, names) {
        const char *path = search(arena, program, all, *name);
        if (path)
            vec_push(arena, &paths, path);
    }
    return paths;
}
