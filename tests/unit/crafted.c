#include "unit/crafted.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_SECTIONS 12
#define NAMES_OFFSET 2048

static void put(int fd, const void *data, size_t size, uint64_t offset)
{
    cr_assert_eq(pwrite(fd, data, size, (off_t)offset), (ssize_t)size);
}

int craft_file(const struct crafted_section *sections)
{
    struct {
        Elf64_Ehdr file;
        Elf64_Phdr segment;
        Elf64_Shdr sections[MAX_SECTIONS];
    } head = {.file = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                       .e_type = ET_EXEC,
                       .e_machine = arch->elf_machine,
                       .e_version = EV_CURRENT,
                       .e_phoff = sizeof(Elf64_Ehdr),
                       .e_shoff = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
                       .e_ehsize = sizeof(Elf64_Ehdr),
                       .e_phentsize = sizeof(Elf64_Phdr),
                       .e_phnum = 1,
                       .e_shentsize = sizeof(Elf64_Shdr),
                       .e_shnum = 2,
                       .e_shstrndx = 1}};
    int fd = memfd_create("crafted", MFD_CLOEXEC);
    uint32_t name = 1;
    uint64_t end = CRAFTED_FIRST - CRAFTED_BASE;
    for (const struct crafted_section *section = sections; section->name; section++) {
        cr_assert_lt(head.file.e_shnum, MAX_SECTIONS);
        end = (end + 7) / 8 * 8;
        head.sections[head.file.e_shnum++] = (Elf64_Shdr){.sh_name = name,
                                                          .sh_type = section->type ?: SHT_PROGBITS,
                                                          .sh_flags = section->flags,
                                                          .sh_addr = CRAFTED_BASE + end,
                                                          .sh_offset = end,
                                                          .sh_size = section->size,
                                                          .sh_link = section->link,
                                                          .sh_addralign = 1};
        put(fd, section->name, strlen(section->name), NAMES_OFFSET + name);
        put(fd, section->data, section->size, end);
        name += (uint32_t)strlen(section->name) + 1;
        end += section->size;
    }
    head.sections[1] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = NAMES_OFFSET, .sh_size = name};
    head.segment = (Elf64_Phdr){.p_type = PT_LOAD,
                                .p_flags = PF_R | PF_X,
                                .p_vaddr = CRAFTED_BASE,
                                .p_filesz = end,
                                .p_memsz = end};
    put(fd, &head, sizeof(head), 0);
    return fd;
}

struct elf_file *crafted_open(int fd)
{
    struct error error;
    struct elf_file *file = elf_file_open(fd, "/program", &error);
    cr_assert(file, "%s", error.what);
    return file;
}
