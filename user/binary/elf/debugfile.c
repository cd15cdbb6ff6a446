#include "binary/elf/debugfile.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define SYSTEM_DEBUG "/usr/lib/debug"
#define MAX_EMBEDDED (64U << 20)
#define MAX_XZ_MEMORY (128U << 20)
#define MAX_CHECKSUMMED (1U << 30)

struct wanted {
    struct arena *arena;
    const struct debug_search *search;
    const char *build_id;
    uint32_t checksum; /* from the debuglink; it decides where there is no build id */
    const char *refused;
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

static struct elf_file *try_in_target(struct wanted *wanted, const char *path)
{
    int root = wanted->search->root;
    return root < 0 ? NULL : accept_file(wanted, file_open_in_root(root, path), path);
}

/* The name comes from a build id or is one path component, so it cannot leave the directory. */
static struct elf_file *try_in_ours(struct wanted *wanted, const char *directory, const char *name)
{
    const char *path = arena_printf(wanted->arena, "%s/%s", directory, name);
    return accept_file(wanted, file_open_regular(AT_FDCWD, path), path);
}

static struct elf_file *try_given_directories(struct wanted *wanted, const char *name)
{
    struct elf_file *file = NULL;
    vec_each(directory, &wanted->search->directories)
        file = file ?: try_in_ours(wanted, *directory, name);
    return file;
}

static struct elf_file *by_build_id(struct wanted *wanted)
{
    if (!wanted->build_id)
        return NULL;
    const char *name = arena_printf(wanted->arena, ".build-id/%.2s/%s.debug", wanted->build_id,
                                    wanted->build_id + 2);
    return try_given_directories(wanted, name)
               ?: try_in_target(wanted, arena_printf(wanted->arena, SYSTEM_DEBUG "/%s", name))
               ?: try_in_ours(wanted, SYSTEM_DEBUG, name);
}

static const char *directory_of(struct arena *arena, const char *path)
{
    return arena_strndup(arena, path, (size_t)(text_basename(path) - path));
}

static struct elf_file *by_link(struct wanted *wanted, const struct elf_file *binary)
{
    struct bytes link = elf_file_section_bytes(binary, ".gnu_debuglink", NULL);
    const char *name = bytes_take_string(&link);
    if (!name || strlen(name) > NAME_MAX || strchr(name, '/') ||
        link.size < sizeof(wanted->checksum))
        return NULL;
    memcpy(&wanted->checksum, link.at + link.size - sizeof(wanted->checksum),
           sizeof(wanted->checksum));
    struct arena *arena = wanted->arena;
    const char *beside = directory_of(arena, binary->path);
    return try_given_directories(wanted, name)
               ?: try_in_target(wanted, arena_printf(arena, "%s%s", beside, name))
               ?: try_in_target(wanted, arena_printf(arena, "%s.debug/%s", beside, name))
               ?: try_in_target(wanted, arena_printf(arena, SYSTEM_DEBUG "%s%s", beside, name));
}

/* The client is loaded on demand: it brings in an HTTP and TLS stack that most runs never use. */
static struct elf_file *by_debuginfod(struct wanted *wanted)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    void *library =
        urls && *urls && wanted->build_id ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
    if (!library)
        return NULL;
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    __typeof__(debuginfod_find_debuginfo) *find = dlsym(library, "debuginfod_find_debuginfo");
    __typeof__(debuginfod_end) *end = dlsym(library, "debuginfod_end");
    debuginfod_client *client = begin && find && end ? begin() : NULL;
    if (!client)
        return NULL;
    int fd = find(client, (const unsigned char *)wanted->build_id, 0, NULL);
    end(client);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return accept_file(wanted, fd, "debuginfod");
}

struct elf_file *debug_file_find(struct arena *arena, const struct elf_file *binary,
                                 const struct debug_search *search, const char **refused)
{
    struct wanted wanted = {.arena = arena, .search = search, .build_id = binary->build_id};
    const char *usual_name = arena_printf(arena, "%s.debug", text_basename(binary->path));
    struct elf_file *file = by_build_id(&wanted) ?: by_link(&wanted, binary)
                                ?: try_given_directories(&wanted, usual_name) ?: by_debuginfod(&wanted);
    *refused = file ? NULL : wanted.refused;
    return file;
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
    const char *system_part = text_starts(path, SYSTEM_DEBUG "/.dwz/") && !strstr(path, "..")
                                  ? path + strlen(SYSTEM_DEBUG "/")
                                  : NULL;
    struct elf_file *file = by_build_id(&wanted) ?: try_given_directories(&wanted, text_basename(path)) ?: try_in_target(&wanted, path);
    if (!file && system_part)
        file = try_given_directories(&wanted, system_part)
                   ?: try_in_ours(&wanted, SYSTEM_DEBUG, system_part);
    file = file ?: by_debuginfod(&wanted);
    arena_release(&arena);
    return file;
}

static bool decompress(struct bytes compressed, int fd)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);
    stream.next_in = compressed.at;
    stream.avail_in = compressed.size;
    while (status == LZMA_OK && stream.total_out < MAX_EMBEDDED) {
        uint8_t chunk[32768];
        stream.next_out = chunk;
        stream.avail_out = sizeof(chunk);
        status = lzma_code(&stream, LZMA_FINISH);
        size_t size = sizeof(chunk) - stream.avail_out;
        if (write(fd, chunk, size) != (ssize_t)size)
            status = LZMA_MEM_ERROR;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

struct elf_file *debug_file_embedded(const struct elf_file *binary)
{
    struct bytes compressed = elf_file_section_bytes(binary, ".gnu_debugdata", NULL);
    int fd = compressed.size ? memfd_create("minidebuginfo", MFD_CLOEXEC) : -1;
    struct error ignored;
    if (fd >= 0 && decompress(compressed, fd))
        return elf_file_open(fd, "MiniDebugInfo", &ignored);
    file_close(&fd);
    return NULL;
}
