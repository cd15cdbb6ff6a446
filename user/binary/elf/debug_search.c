#include "binary/elf/debug_search.h"

#include <dlfcn.h>
#include <elf.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* Places that a trail records. A search visits about ten, and a few more for each --debug-dir. */
#define MAX_VISITS 64

struct debug_visit {
    struct debug_query query;
    struct stat found; /* zero if no file was there */
};

static struct debug_candidate open_below(struct arena *arena, const char *directory,
                                         const char *name)
{
    const char *path = arena_printf(arena, "%s/%s", directory, name);
    bool climbs = strstr(arena_printf(arena, "/%s/", name), "/../");
    return (struct debug_candidate){climbs ? -1 : file_open_regular(AT_FDCWD, path), path};
}

/* The client is loaded on demand: it brings in an HTTP and TLS stack that most runs never use. */
static int download(const char *build_id)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    bool is_hex = *build_id && !build_id[strspn(build_id, "0123456789abcdef")];
    void *library = urls && *urls && is_hex ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
    if (!library)
        return -1;
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    __typeof__(debuginfod_find_debuginfo) *find = dlsym(library, "debuginfod_find_debuginfo");
    __typeof__(debuginfod_end) *end = dlsym(library, "debuginfod_end");
    debuginfod_client *client = begin && find && end ? begin() : NULL;
    if (!client)
        return -1;
    int fd = find(client, (const unsigned char *)build_id, 0, NULL);
    end(client);
    /* Reopen it read-only: through the client's descriptor, a sandbox could write to the cache. */
    struct arena scratch = {0};
    int readable =
        fd < 0 ? -1 : file_open_regular(AT_FDCWD, arena_printf(&scratch, "/proc/self/fd/%d", fd));
    arena_release(&scratch);
    file_close(&fd);
    return readable;
}

static struct debug_candidate open_any(const struct debug_search *search, struct arena *arena,
                                       const struct debug_query *query)
{
    if (query->place == DEBUG_IN_TARGET && search->root >= 0)
        return (struct debug_candidate){file_open_in_root(search->root, query->name), query->name};
    if (query->place == DEBUG_IN_GIVEN && query->directory < search->directories.len)
        return open_below(arena, search->directories.at[query->directory], query->name);
    if (query->place == DEBUG_IN_SYSTEM)
        return open_below(arena, SYSTEM_DEBUG, query->name);
    if (query->place == DEBUG_ON_SERVER)
        return (struct debug_candidate){download(query->name), "debuginfod"};
    return (struct debug_candidate){.fd = -1};
}

static struct stat identify(int fd)
{
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 ? status : (struct stat){0};
}

/* A debuginfod query is not recorded, because repeating it to check the trail takes too long. */
static void note_visit(struct debug_trail *trail, const struct debug_query *query, int fd)
{
    if (!trail || trail->visits.len == MAX_VISITS || query->place == DEBUG_ON_SERVER)
        return;
    vec_each(visit, &trail->visits)
        if (visit->query.place == query->place && visit->query.directory == query->directory &&
            text_equal(visit->query.name, query->name))
            return;
    vec_push(&trail->arena, &trail->visits, {*query, identify(fd)})->query.name =
        arena_strdup(&trail->arena, query->name);
}

bool debug_trail_holds(const struct debug_trail *trail, const struct debug_search *search)
{
    struct arena scratch = {0};
    bool holds = true;
    for (size_t i = 0; holds && i < trail->visits.len; i++) {
        int fd = open_any(search, &scratch, &trail->visits.at[i].query).fd;
        struct stat found = identify(fd);
        holds = file_is_unchanged(&trail->visits.at[i].found, &found);
        file_close(&fd);
    }
    arena_release(&scratch);
    return holds;
}

struct debug_candidate debug_search_open(const struct debug_search *search, struct arena *arena,
                                         const struct debug_query *query)
{
    if (search->ask)
        return search->ask(arena, query);
    struct debug_candidate found = open_any(search, arena, query);
    note_visit(search->trail, query, found.fd);
    char magic[SELFMAG];
    if (found.fd >= 0 &&
        (pread(found.fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0))
        file_close(&found.fd);
    return found;
}
