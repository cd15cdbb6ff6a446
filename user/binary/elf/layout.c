#include "binary/elf/layout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/arch.h"

int layout_check_header(const Elf64_Ehdr *header, const char *path, struct error *error)
{
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) {
        error_set(error, 0, "%s is not an ELF file", path);
        return advise(error, "name the runtime's executable or shared library, not a script");
    }
    if (header->e_machine != arch->elf_machine || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error, "%s is not an %s program, the only kind that this gctrace can probe",
                    path, arch->name);
    return 0;
}

/* Returns how many bytes it read. */
static size_t read_at(int fd, void *to, size_t size, uint64_t offset)
{
    ssize_t got = offset > INT64_MAX ? -1 : pread(fd, to, size, (off_t)offset);
    return got < 0 ? 0 : (size_t)got;
}

void layout_select_arch(int fd)
{
    Elf64_Ehdr header = {0};
    read_at(fd, &header, sizeof(header), 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
        arch_select(header.e_machine);
}

static bool is_loaded(const Elf64_Phdr *header, uint64_t file_size)
{
    return header->p_type == PT_LOAD && header->p_filesz && header->p_offset < file_size &&
           header->p_filesz <= file_size - header->p_offset &&
           header->p_vaddr < UINT64_MAX - header->p_filesz;
}

int layout_read(struct arena *arena, int fd, const char *path, layout *parts, struct error *error)
{
    struct stat status;
    Elf64_Ehdr file = {0};
    if (fstat(fd, &status) < 0)
        return fail_errno(error, errno, "cannot examine %s", path);
    read_at(fd, &file, sizeof(file), 0);
    if (layout_check_header(&file, path, error) < 0)
        return -1;
    Elf64_Phdr headers[LAYOUT_MAX_HEADERS];
    size_t count = file.e_phnum < LAYOUT_MAX_HEADERS ? file.e_phnum : LAYOUT_MAX_HEADERS;
    count = read_at(fd, headers, count * sizeof(*headers), file.e_phoff) / sizeof(*headers);
    *parts = (layout){0};
    for (const Elf64_Phdr *header = headers; header < headers + count; header++)
        if (is_loaded(header, (uint64_t)status.st_size))
            vec_push(arena, parts,
                     {header->p_vaddr, header->p_offset, header->p_filesz, header->p_flags & PF_X,
                      header->p_flags & PF_W});
    return 0;
}

const struct loaded_part *layout_at(const layout *parts, uint64_t address)
{
    vec_each(part, parts)
        if (address >= part->address && address - part->address < part->size)
            return part;
    return NULL;
}

const char *layout_string(struct arena *arena, const layout *parts, int fd, uint64_t address)
{
    const struct loaded_part *part = layout_at(parts, address);
    if (!part || part->writable)
        return NULL;
    char text[LAYOUT_MAX_STRING];
    uint64_t skipped = address - part->address, left = part->size - skipped;
    size_t size =
        read_at(fd, text, left < sizeof(text) ? left : sizeof(text), part->offset + skipped);
    return memchr(text, '\0', size) ? arena_strdup(arena, text) : NULL;
}
