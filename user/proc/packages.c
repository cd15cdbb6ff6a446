#include "proc/packages.h"

#include <dirent.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-."
#define LONGEST_NAME 128

static const char *name_at(struct arena *arena, const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    return length && length <= LONGEST_NAME ? arena_strndup(arena, text, length) : NULL;
}

/* The start of a whole line of the text that is `line`, or NULL. */
static const char *find_line(const char *text, const char *line)
{
    size_t length = strlen(line);
    for (const char *at = text; length && (at = strstr(at, line)); at++)
        if ((at == text || at[-1] == '\n') && at[length] == '\n')
            return at;
    return NULL;
}

const char *package_source(struct arena *arena, const char *status, const char *name)
{
    const char *entry = find_line(status, arena_printf(arena, "Package: %s", name));
    const char *end = entry ? strstr(entry, "\n\n") : NULL;
    const char *source = entry ? strstr(entry, "\nSource: ") : NULL;
    return name_at(arena, source && (!end || source < end) ? source + strlen("\nSource: ") : name);
}

/* Where /lib is a link to /usr/lib, a package can list a file under either. */
static const char *find_owner(struct arena *arena, DIR *lists, const char *path)
{
    const char *unmerged = text_starts(path, "/usr/") ? path + strlen("/usr") : path;
    size_t left = PACKAGES_MAX_BYTES, seen = 0;
    for (struct dirent *entry; seen < PACKAGES_MAX && (entry = readdir(lists));) {
        if (!text_ends(entry->d_name, ".list"))
            continue;
        size_t size = 0;
        char *list =
            file_consume(arena, file_open_in_root(dirfd(lists), entry->d_name), left, &size);
        bool owns = list && (find_line(list, path) || find_line(list, unmerged));
        arena_drop(arena, list);
        seen++;
        left -= list ? size : left / 2;
        if (owns)
            return name_at(arena, arena_strndup(arena, entry->d_name,
                                                strlen(entry->d_name) - strlen(".list")));
    }
    return NULL;
}

struct package package_of(struct arena *arena, int root, const char *path)
{
    struct package package = {0};
    int folder = file_open_folder_in_root(root, "var/lib/dpkg/info");
    DIR *lists = folder < 0 ? NULL : fdopendir(folder);
    if (!lists) {
        file_close(&folder);
        return package;
    }
    package.name = find_owner(arena, lists, path);
    closedir(lists);
    if (!package.name)
        return package;
    int fd = file_open_in_root(root, "var/lib/dpkg/status");
    char *status = file_consume(arena, fd, PACKAGES_MAX_BYTES, NULL);
    package.source = status ? package_source(arena, status, package.name) : package.name;
    arena_drop(arena, status);
    return package;
}
