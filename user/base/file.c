#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Trades an O_PATH handle, which runs no driver code, for a readable descriptor. */
static int reopen_regular(int handle)
{
    if (handle < 0)
        return -errno;
    struct stat status;
    int fd;
    if (fstat(handle, &status) < 0) {
        fd = -errno;
    } else if (!S_ISREG(status.st_mode)) {
        fd = S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
    } else {
        char path[32];
        snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
        /* Without O_NONBLOCK, the holder of a lease could make this wait. */
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        fd = fd < 0 ? -errno : fd;
    }
    close(handle);
    return fd;
}

int file_open_regular(int directory, const char *path)
{
    return reopen_regular(openat(directory, path, O_PATH | O_CLOEXEC));
}

static int open_in_root(int root, const char *path, unsigned flags)
{
    struct open_how how = {.flags = flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int file_open_in_root(int root, const char *path)
{
    return reopen_regular(open_in_root(root, path, O_PATH));
}

int file_open_folder_in_root(int root, const char *path)
{
    return open_in_root(root, path, O_RDONLY | O_DIRECTORY);
}

char *file_read(struct arena *arena, int directory, const char *path, size_t limit, size_t *size)
{
    return file_consume(arena, openat(directory, path, O_RDONLY | O_CLOEXEC), limit, size);
}

char *file_consume(struct arena *arena, int fd, size_t limit, size_t *size)
{
    if (fd < 0)
        return NULL;
    size_t used = 0, cap = 4096;
    char *data = arena_alloc(arena, cap, 1);
    ssize_t got;
    while ((got = read(fd, data + used, cap - used)) > 0 && used + (size_t)got <= limit) {
        used += (size_t)got;
        data = vec_reserve(arena, data, used, &cap, 1);
    }
    int code = got > 0 ? EFBIG : errno;
    close(fd);
    if (got) {
        arena_drop(arena, data);
        errno = code;
        return NULL;
    }
    if (size)
        *size = used;
    return data;
}

int file_advise_shortage(struct error *error)
{
    if (error->code == EMFILE)
        error_advise(error, "raise the limit on open files (ulimit -n)");
    else if (error->code == ENFILE)
        error_advise(error, "raise the machine's limit on open files (sysctl fs.file-max)");
    else if (error->code == ENOMEM)
        error_advise(error, "raise the limit on memory (ulimit -v, or the cgroup's), or lower "
                            "--max-targets");
    return -1;
}

int file_check_spare(struct error *error, int wanted)
{
    int spare[MAX_SPARE_DESCRIPTORS], count = 0;
    while (count < wanted && (spare[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    int code = count < wanted ? errno : 0;
    while (count)
        close(spare[--count]);
    if (!code)
        return 0;
    error_set(error, code, "too few descriptors are left");
    return file_advise_shortage(error);
}

void file_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool file_is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}
