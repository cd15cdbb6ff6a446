#include "binary/elf/elffile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf/layout.h"

/* Of a smaller one, all can stay in memory. */
#define LARGE_FILE (32 << 20)

#define MAX_BUILD_ID 64

static struct bytes slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.at + offset, size};
}

static void read_segments(struct elf_file *file)
{
    GElf_Phdr header;
    for (int i = 0; i < LAYOUT_MAX_HEADERS && gelf_getphdr(file->elf, i, &header); i++) {
        struct bytes bytes = slice(file->image, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD && bytes.size && header.p_vaddr < UINT64_MAX - bytes.size)
            vec_push(&file->arena, &file->segments,
                     {header.p_vaddr, header.p_offset, bytes, header.p_flags & PF_X,
                      header.p_flags & PF_W});
    }
}

static void keep_build_id(struct bytes note, void *context)
{
    struct elf_file *file = context;
    if (!file->build_id && note.size >= 2 && note.size <= MAX_BUILD_ID)
        file->build_id = bytes_hex(&file->arena, note);
}

static int check_header(const struct elf_file *file, struct error *error)
{
    Elf64_Ehdr header = {0};
    if (file->image.size >= sizeof(header))
        memcpy(&header, file->image.at, sizeof(header));
    else if (!file->image.at && pread(file->fd, &header, sizeof(header), 0) < 0)
        return fail_errno(error, errno, "cannot read %s", file->path);
    return layout_check_header(&header, file->path, error);
}

static int map(struct elf_file *file, struct error *error)
{
    elf_version(EV_CURRENT);
    errno = 0;
    file->is_mapped = !file->image.at;
    file->elf = file->image.at ? elf_memory((char *)file->image.at, file->image.size)
                               : elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    file->image = (struct bytes){0};
    if (file->elf && gelf_getclass(file->elf) == ELFCLASS64)
        file->image.at = (const uint8_t *)elf_rawfile(file->elf, &file->image.size);
    /* Where it cannot map a file, libelf reads it into the heap. */
    file->is_mapped &= (uintptr_t)file->image.at % (uintptr_t)getpagesize() == 0;
    if (!file->image.at && errno == ENOMEM)
        out_of_memory();
    if (!file->image.at)
        return fail(error, "%s is a damaged ELF file", file->path);
    return 0;
}

static int load(struct elf_file *file, struct error *error)
{
    if (check_header(file, error) < 0 || map(file, error) < 0)
        return -1;
    read_segments(file);
    GElf_Ehdr header = {0};
    gelf_getehdr(file->elf, &header);
    file->position_independent = header.e_type == ET_DYN;
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    file->section_names = elf_file_strings(file, names);
    elf_file_notes(file, "GNU", NT_GNU_BUILD_ID, keep_build_id, file);
    return 0;
}

static struct elf_file *load_or_free(struct elf_file *file, const char *path, struct error *error)
{
    file->path = arena_strdup(&file->arena, path);
    if (load(file, error) == 0)
        return file;
    elf_file_free(file);
    return NULL;
}

struct elf_file *elf_file_open(int fd, const char *path, struct error *error)
{
    return load_or_free(arena_new_owner(struct elf_file, .fd = fd), path, error);
}

struct elf_file *elf_file_adopt(struct arena arena, struct bytes image, const char *path,
                                struct error *error)
{
    struct elf_file *file = arena_new(&arena, struct elf_file);
    *file = (struct elf_file){.arena = arena, .fd = -1, .image = image};
    return load_or_free(file, path, error);
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    file_close(&file->fd);
    arena_release(&file->arena);
}

int elf_file_check(const struct elf_file *file, struct error *error)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0 || (size_t)status.st_size >= file->image.size)
        return 0;
    error_set(error, 0, "%s was cut short while it was being read", file->path);
    return advise(error, "try again when nothing is writing to it");
}

struct bytes elf_file_strings(const struct elf_file *file, size_t section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->elf, section), &header) || header.sh_type != SHT_STRTAB)
        return (struct bytes){0};
    struct bytes strings = slice(file->image, header.sh_offset, header.sh_size);
    return strings.size && !strings.at[strings.size - 1] ? strings : (struct bytes){0};
}

/* NULL for a section without contents. */
static const char *section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
    bool named = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
                 header->sh_name < file->section_names.size;
    return named ? (const char *)file->section_names.at + header->sh_name : NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (text_equal(section_name(file, section, header), name))
            return section;
    return NULL;
}

struct bytes elf_file_section_bytes(const struct elf_file *file, const char *name,
                                    uint64_t *address)
{
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return (struct bytes){0};
    if (address)
        *address = header.sh_addr;
    return slice(file->image, header.sh_offset, header.sh_size);
}

const struct segment *elf_file_segment(const struct elf_file *file, uint64_t address)
{
    vec_each(segment, &file->segments)
        if (address >= segment->address && address - segment->address < segment->bytes.size)
            return segment;
    return NULL;
}

struct bytes elf_file_bytes(const struct elf_file *file, uint64_t address)
{
    const struct segment *segment = elf_file_segment(file, address);
    if (!segment)
        return (struct bytes){0};
    uint64_t skipped = address - segment->address;
    return slice(segment->bytes, skipped, segment->bytes.size - skipped);
}

struct machine_code elf_file_code(const struct elf_file *file, uint64_t address)
{
    const struct segment *segment = elf_file_segment(file, address);
    return segment ? segment_code(segment) : (struct machine_code){0};
}

bool elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    const struct segment *segment = elf_file_segment(file, address);
    if (segment)
        *offset = segment->offset + (address - segment->address);
    return segment;
}

bool elf_file_read(const struct elf_file *file, uint64_t address, void *to, size_t size)
{
    struct bytes bytes = elf_file_bytes(file, address);
    if (!bytes.at || bytes.size < size)
        return false;
    memcpy(to, bytes.at, size);
    return true;
}

const char *elf_file_string(const struct elf_file *file, uint64_t address)
{
    const struct segment *segment = elf_file_segment(file, address);
    if (!segment || segment->writable)
        return NULL;
    struct bytes bytes = elf_file_bytes(file, address);
    if (bytes.size > LAYOUT_MAX_STRING)
        bytes.size = LAYOUT_MAX_STRING;
    return bytes_take_string(&bytes);
}

/* libdw would take a section that it has no room to inflate as absent, and say nothing. */
static void inflate_or_abort(const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name = section_name(file, section, &header);
        errno = 0;
        if (name && text_starts(name, ".debug_") && (header.sh_flags & SHF_COMPRESSED) &&
            elf_compress(section, 0, 0) < 0 && errno == ENOMEM)
            abort();
    }
}

Dwarf *elf_file_dwarf(const struct elf_file *file)
{
    inflate_or_abort(file);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (dwarf) {
        dwarf_setalt(dwarf, dwarf);
        dwarf_new_oom_handler(dwarf, abort); /* as arenas do when memory runs out */
    }
    return dwarf;
}

void elf_file_notes(const struct elf_file *file, const char *owner, uint32_t type,
                    void (*visit)(struct bytes note, void *context), void *context)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Nhdr note;
        size_t next = 0, name, body;
        while (data && data->d_buf && (next = gelf_getnote(data, next, &note, &name, &body))) {
            const uint8_t *base = data->d_buf;
            if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
                memcmp(base + name, owner, note.n_namesz) == 0)
                visit((struct bytes){base + body, note.n_descsz}, context);
        }
    }
}

const char *bytes_take_string(struct bytes *bytes)
{
    const uint8_t *start = bytes->at, *end = start ? memchr(start, 0, bytes->size) : NULL;
    if (!end)
        return NULL;
    bytes->size -= (size_t)(end + 1 - start);
    bytes->at = end + 1;
    return (const char *)start;
}

char *bytes_hex(struct arena *arena, struct bytes bytes)
{
    char *hex = arena_alloc(arena, bytes.size + 1, 2);
    for (size_t i = 0; i < bytes.size; i++)
        sprintf(hex + 2 * i, "%02x", bytes.at[i]);
    return hex;
}

int range_by_start(const void *a, const void *b)
{
    return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static int locate_range(const void *key, const void *element)
{
    const uint64_t *address = key;
    const struct range *range = element;
    return (*address >= range->end) - (*address < range->start);
}

void *range_find(const void *elements, size_t count, size_t size, uint64_t address)
{
    return count ? bsearch(&address, elements, count, size, locate_range) : NULL;
}

void elf_file_forget(const struct elf_file *file, struct bytes part)
{
    size_t before = (uintptr_t)part.at % (uintptr_t)getpagesize();
    if (file->is_mapped && file->image.size >= LARGE_FILE)
        madvise((void *)(part.at - before), before + part.size, MADV_DONTNEED);
}
