#include "binary/elffile.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/insn.h"

#define MAX_SEGMENTS 256
#define MAX_STRING 1024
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
    for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &header); i++) {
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
    if (note.size >= 2 && note.size <= MAX_BUILD_ID)
        file->build_id = bytes_hex(&file->arena, note);
}

static int load(struct elf_file *file, struct error *error)
{
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!file->elf || !gelf_getehdr(file->elf, &header)) {
        error_set(error, 0, "%s is not an ELF file", file->path);
        return advise(error, "name the runtime's executable or shared library, not a script");
    }
    if (header.e_machine != arch.elf_machine || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error, "%s is not an %s program, the only kind that this gctrace can probe",
                    file->path, arch.name);
    file->image.at = (const uint8_t *)elf_rawfile(file->elf, &file->image.size);
    if (!file->image.at)
        return fail(error, "cannot read %s: %s", file->path, elf_errmsg(-1));
    file->position_independent = header.e_type == ET_DYN;
    read_segments(file);
    elf_file_notes(file, "GNU", NT_GNU_BUILD_ID, keep_build_id, file);
    return 0;
}

struct elf_file *elf_file_open(int fd, const char *path, struct error *error)
{
    struct arena arena = {0};
    struct elf_file *file = arena_new(&arena, struct elf_file);
    file->arena = arena;
    file->fd = fd;
    file->path = arena_strdup(&file->arena, path);
    if (load(file, error) == 0)
        return file;
    elf_file_free(file);
    return NULL;
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    file_close(&file->fd);
    arena_release(&file->arena);
}

void elf_file_rest(struct elf_file *file)
{
    madvise((void *)file->image.at, file->image.size, MADV_DONTNEED);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            text_equal(elf_strptr(file->elf, names, header->sh_name), name))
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
    if (bytes.size > MAX_STRING)
        bytes.size = MAX_STRING;
    return bytes_take_string(&bytes);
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
        while (data && (next = gelf_getnote(data, next, &note, &name, &body))) {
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
