#include "fuzz/input.h"

#include <sys/mman.h>
#include <unistd.h>

#include "binary/elf/layout.h"

struct elf_file *input_as_elf(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    struct error error;
    layout_select_arch(fd);
    return elf_file_open(fd, "input", &error);
}
