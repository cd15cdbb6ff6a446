#include "binary/elf/debugfile.h"

#include <isa-l/crc.h>
#include <limits.h>
#include <lzma.h>
#include <string.h>

#include "base/text.h"

#define MAX_EMBEDDED (64U << 20)
#define MAX_XZ_MEMORY (128U << 20)
#define MAX_CHECKSUMMED (1U << 30)

struct wanted {
    struct arena *arena;
    const struct debug_search *search;
    const char *build_id;
    uint32_t checksum; /* from the debuglink; it decides where there is no build id */
    const char *refused;
    struct elf_file *file; /* the first that was accepted */
};

static struct elf_file *accept_file(struct wanted *wanted, int fd, const char *path)
{
    struct error ignored;
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, path, &ignored);
    if (!file)
        return NULL;
    bool belongs = wanted->build_id ? text_equal(file->build_id, wanted->build_id)
                                    : file->image.size <= MAX_CHECKSUMMED &&
                                          crc32_gzip_refl(0, file->image.at, file->image.size) ==
                                              wanted->checksum;
    GElf_Shdr header;
    if (belongs && (elf_file_section(file, ".symtab", &header) ||
                    elf_file_section(file, ".debug_str", &header)))
        return file;
    if (!belongs)
        wanted->refused = arena_strdup(wanted->arena, path);
    elf_file_free(file);
    return NULL;
}

/* Does nothing once a file has been accepted, so callers list the places in order of preference. */
static void try_in(struct wanted *wanted, enum debug_place place, const char *name)
{
    for (struct debug_query query = {place, 0, name}; !wanted->file; query.directory++) {
        struct debug_candidate found = debug_search_open(wanted->search, wanted->arena, &query);
        wanted->file = accept_file(wanted, found.fd, found.path);
        if (!found.path || place != DEBUG_IN_GIVEN)
            return;
    }
}

static void try_build_id(struct wanted *wanted)
{
    if (!wanted->build_id)
        return;
    const char *name = arena_printf(wanted->arena, ".build-id/%.2s/%s.debug", wanted->build_id,
                                    wanted->build_id + 2);
    try_in(wanted, DEBUG_IN_GIVEN, name);
    try_in(wanted, DEBUG_IN_TARGET, arena_printf(wanted->arena, SYSTEM_DEBUG "/%s", name));
    try_in(wanted, DEBUG_IN_SYSTEM, name);
}

static const char *directory_of(struct arena *arena, const char *path)
{
    return arena_strndup(arena, path, (size_t)(text_basename(path) - path));
}

static void try_debuglink(struct wanted *wanted, const struct elf_file *binary)
{
    struct bytes link = elf_file_section_bytes(binary, ".gnu_debuglink", NULL);
    const char *name = bytes_take_string(&link);
    if (!name || strlen(name) > NAME_MAX || strchr(name, '/') ||
        link.size < sizeof(wanted->checksum))
        return;
    memcpy(&wanted->checksum, link.at + link.size - sizeof(wanted->checksum),
           sizeof(wanted->checksum));
    struct arena *arena = wanted->arena;
    const char *beside = directory_of(arena, binary->path);
    try_in(wanted, DEBUG_IN_GIVEN, name);
    try_in(wanted, DEBUG_IN_TARGET, arena_printf(arena, "%s%s", beside, name));
    try_in(wanted, DEBUG_IN_TARGET, arena_printf(arena, "%s.debug/%s", beside, name));
    try_in(wanted, DEBUG_IN_TARGET, arena_printf(arena, SYSTEM_DEBUG "%s%s", beside, name));
}

struct elf_file *debug_file_find(struct arena *arena, const struct elf_file *binary,
                                 const struct debug_search *search, const char **refused)
{
    struct wanted wanted = {.arena = arena, .search = search, .build_id = binary->build_id};
    try_build_id(&wanted);
    try_debuglink(&wanted, binary);
    try_in(&wanted, DEBUG_IN_GIVEN, arena_printf(arena, "%s.debug", text_basename(binary->path)));
    if (wanted.build_id)
        try_in(&wanted, DEBUG_ON_SERVER, wanted.build_id);
    *refused = wanted.file ? NULL : wanted.refused;
    return wanted.file;
}

struct elf_file *debug_file_find_shared(const struct elf_file *dwarf,
                                        const struct debug_search *search, bool *needed)
{
    GElf_Shdr header;
    *needed = elf_file_section(dwarf, ".gnu_debugaltlink", &header) ||
              elf_file_section(dwarf, ".zgnu_debugaltlink", &header);
    struct bytes link = elf_file_section_bytes(dwarf, ".gnu_debugaltlink", NULL);
    const char *path = bytes_take_string(&link);
    if (!path || strlen(path) > PATH_MAX || link.size < 2 || link.size > 64)
        return NULL;
    struct arena arena = {0};
    struct wanted wanted = {.arena = &arena, .search = search, .build_id = bytes_hex(&arena, link)};
    if (*path != '/')
        path = arena_printf(&arena, "%s%s", directory_of(&arena, dwarf->path), path);
    try_build_id(&wanted);
    try_in(&wanted, DEBUG_IN_GIVEN, text_basename(path));
    try_in(&wanted, DEBUG_IN_TARGET, path);
    if (text_starts(path, SYSTEM_DEBUG "/.dwz/") && !strstr(path, "..")) {
        try_in(&wanted, DEBUG_IN_GIVEN, path + strlen(SYSTEM_DEBUG "/"));
        try_in(&wanted, DEBUG_IN_SYSTEM, path + strlen(SYSTEM_DEBUG "/"));
    }
    try_in(&wanted, DEBUG_ON_SERVER, wanted.build_id);
    arena_release(&arena);
    return wanted.file;
}

/* The buffer has the largest size allowed, since pages that are never written cost nothing. */
struct elf_file *debug_file_embedded(const struct elf_file *binary)
{
    struct bytes compressed = elf_file_section_bytes(binary, ".gnu_debugdata", NULL);
    if (!compressed.size)
        return NULL;
    struct arena arena = {0};
    uint8_t *image = arena_alloc(&arena, MAX_EMBEDDED, 1);
    uint64_t memory = MAX_XZ_MEMORY;
    size_t read = 0, size = 0;
    struct error ignored;
    if (lzma_stream_buffer_decode(&memory, 0, NULL, compressed.at, &read, compressed.size, image,
                                  &size, MAX_EMBEDDED) == LZMA_OK)
        return elf_file_adopt(arena, (struct bytes){image, size}, "MiniDebugInfo", &ignored);
    arena_release(&arena);
    return NULL;
}
