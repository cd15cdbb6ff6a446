#include "proc/vdso.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

static const Elf64_Ehdr *own_image(void)
{
    return (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
}

/* Its section headers come last. */
static size_t own_size(void)
{
    const Elf64_Ehdr *image = own_image();
    return image ? image->e_shoff + (size_t)image->e_shnum * image->e_shentsize : 0;
}

bool vdso_find(const struct process *process, struct mapping *mapping)
{
    struct arena scratch = {0};
    size_t size = 0;
    const char *vector = process_read_file(&scratch, process, "auxv", &size);
    *mapping = (struct mapping){.path = "[vdso]", .has_code = true};
    Elf64_auxv_t entry;
    for (size_t at = 0; vector && at + sizeof(entry) <= size; at += sizeof(entry)) {
        memcpy(&entry, vector + at, sizeof(entry));
        mapping->start = entry.a_type == AT_SYSINFO_EHDR ? entry.a_un.a_val : mapping->start;
    }
    mapping->end = mapping->start + own_size();
    arena_release(&scratch);
    return mapping->start && own_size();
}

int vdso_open(void)
{
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, own_image(), own_size()) != (ssize_t)own_size())
        file_close(&fd);
    return fd;
}
