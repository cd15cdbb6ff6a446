#include "proc/memory.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

struct memory memory_open(const struct process *process, bool for_writing)
{
    int fd = for_writing ? process_open_file(process, "mem", O_RDWR) : -1;
    return (struct memory){fd >= 0 ? fd : process_open_file(process, "mem", O_RDONLY)};
}

void memory_close(struct memory *memory)
{
    file_close(&memory->fd);
}

/* An address that is not mapped gives an error. Only memory that has gone gives nothing. */
bool memory_is_gone(struct memory memory)
{
    return memory.fd < 0 || pread(memory.fd, &(char){0}, 1, 0) == 0;
}

size_t memory_read_some(struct memory memory, uint64_t address, void *to, size_t size)
{
    ssize_t length = pread(memory.fd, to, size, (off_t)address);
    return length > 0 ? (size_t)length : 0;
}

bool memory_read(struct memory memory, uint64_t address, void *to, size_t size)
{
    return memory_read_some(memory, address, to, size) == size;
}

bool memory_write(struct memory memory, uint64_t address, const void *from, size_t size)
{
    return pwrite(memory.fd, from, size, (off_t)address) == (ssize_t)size;
}
