/*
 * A report is gathered in memory, and handed whole to a writer thread. So a temporary file exists
 * only while that thread writes, and a failed write still has its errno.
 */
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/writer.h"

#define MAX_LINKS 40
#define MAX_BACKLOG ((size_t)4 << 20)
#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)

struct output {
    struct arena arena;
    const char *path; /* for messages */

    int stream; /* -1 if a file is replaced */
    bool owns_stream;
    struct writer *writer;

    int directory; /* `name` in this directory is where the path leads after its symlinks */
    const char *name;
    bool existed;
    struct stat original;
    bool keeps_all;
    int appended; /* with keeps_all, the file that later reports are appended to; or -1 */

    FILE *report;
    char *text;
    size_t size;
};

/* Unless they have an error to fill in, these functions return 0 or a negative errno value. */

static int explain(const struct output *output, int code, struct error *error)
{
    error_set(error, code, "cannot write %s", output->path);
    switch (code) {
    case ECANCELED:
        return advise(error, "gctrace was told to end before its reader had taken all of it; write "
                             "to a file with -o");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return advise(error, "make room, or choose another place with -o");
    case EPIPE:
        return advise(error, "its reader has gone; write to a file with -o");
    case ENOENT:
        return advise(error, "create its directory, or choose another place with -o");
    case EISDIR:
        return advise(error, "give -o the name of a file");
    case EACCES:
    case EPERM:
        return advise(error, "a report replaces the file, so it needs a writable directory and a "
                             "file of your own; choose another place with -o");
    case EBUSY:
        return advise(error, "a mounted file cannot be replaced; mount its directory instead");
    default:
        return advise(error, "choose another place with -o");
    }
}

static int keep_attributes(int fd, const struct stat *original)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    mode_t mode = original->st_mode & ACCESSPERMS;
    bool same_owner = status.st_uid == original->st_uid;
    if ((!same_owner || status.st_gid != original->st_gid) &&
        fchown(fd, original->st_uid, original->st_gid) < 0) {
        if (!same_owner)
            return -errno;
        /* The file gets our group, not the original's, so that gets no more rights than others. */
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    }
    return (status.st_mode & ACCESSPERMS) == mode || fchmod(fd, mode) == 0 ? 0 : -errno;
}

static int fill_file(const struct output *output, int fd, const char *text, size_t size)
{
    int result = output->existed ? keep_attributes(fd, &output->original) : 0;
    if (!result)
        result = write_all(fd, text, size);
    if (!result && fsync(fd) < 0 && errno != EINVAL)
        result = -errno;
    return result;
}

/* With `trial`, it only proves that the file can be written, and skips the rename. */
static int replace_file(struct output *output, const char *text, size_t size, bool trial)
{
    char temporary[64];
    snprintf(temporary, sizeof(temporary), ".gctrace-%d-%" PRIx64, getpid(), monotonic_ns());
    int fd = openat(output->directory, temporary, WRITE_FLAGS | O_CREAT | O_EXCL,
                    output->existed ? 0600 : 0666);
    if (fd < 0)
        return -errno;
    int result = fill_file(output, fd, text, size);
    if (!result && output->keeps_all && !trial)
        output->appended = fd;
    else if (close(fd) != 0 && !result)
        result = -errno;
    if (!result && !trial &&
        renameat(output->directory, temporary, output->directory, output->name) < 0)
        result = -errno;
    if (result < 0 || trial)
        unlinkat(output->directory, temporary, 0);
    return result;
}

static int put_in_file(void *context, const char *text, size_t size)
{
    struct output *output = context;
    return output->appended < 0 ? replace_file(output, text, size, false)
                                : write_all(output->appended, text, size);
}

static int try_file(void *output, const char *text, size_t size)
{
    (void)text, (void)size;
    return replace_file(output, "\n", 1, true);
}

/* Sets `directory` and `name` from the path, without following a symlink in its last part. */
static int step_to(struct output *output, const char *path)
{
    const char *name = text_basename(path);
    if (!*name)
        return *path ? -EISDIR : -ENOENT;
    const char *parent = arena_printf(&output->arena, "%.*s.", (int)(name - path), path);
    int directory = openat(output->directory < 0 ? AT_FDCWD : output->directory, parent,
                           O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -errno;
    file_close(&output->directory);
    output->directory = directory;
    output->name = arena_strdup(&output->arena, name);
    return 0;
}

/* The links in /proc, where /dev/stdout leads, stand for open files and not for their names. */
static bool is_in_proc(const struct output *output)
{
    struct statfs status;
    return fstatfs(output->directory, &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

/* Returns the number of symlinks that it followed. */
static int locate(struct output *output)
{
    char target[PATH_MAX];
    const char *path = output->path;
    for (int links = 0; links < MAX_LINKS; links++) {
        int result = step_to(output, path);
        if (result < 0)
            return result;
        ssize_t length = readlinkat(output->directory, output->name, target, sizeof(target) - 1);
        if (length < 0 || is_in_proc(output))
            return links;
        target[length] = '\0';
        path = target;
    }
    return -ELOOP;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A path such as /dev/stdout names our own descriptor, which is duplicated to share its offset. */
static int open_stream(struct output *output)
{
    uint64_t own;
    struct stat status;
    bool shared = is_in_proc(output) && parse_number(output->name, 0, INT_MAX, &own) &&
                  fstat((int)own, &status) == 0 && same_file(&status, &output->original);
    int fd = shared ? fcntl((int)own, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                    : open(output->path, WRITE_FLAGS | O_APPEND);
    if (fd < 0)
        return -errno;
    output->stream = fd;
    output->owns_stream = true;
    output->writer = writer_open(fd);
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return -EBADF;
    return 0;
}

/*
 * Has the kernel open the path as a shell's `>` would, so that its rules for symlinks and for
 * files in shared directories apply, and checks that it arrives where locate() did.
 */
static int confirm_with_kernel(struct output *output)
{
    int fd = open(output->path, WRITE_FLAGS | O_CREAT | O_NONBLOCK, 0666);
    if (fd < 0)
        return -errno;
    struct stat located;
    struct statx extra;
    bool same = fstat(fd, &output->original) == 0 && S_ISREG(output->original.st_mode) &&
                fstatat(output->directory, output->name, &located, AT_SYMLINK_NOFOLLOW) == 0 &&
                same_file(&located, &output->original);
    bool mounted = statx(fd, "", AT_EMPTY_PATH, 0, &extra) == 0 &&
                   (extra.stx_attributes & STATX_ATTR_MOUNT_ROOT);
    close(fd);
    if (same && !output->existed && !located.st_size)
        unlinkat(output->directory, output->name, 0);
    if (!same)
        return -ESTALE;
    return mounted ? -EBUSY : 0;
}

static int open_path(struct output *output)
{
    output->existed = stat(output->path, &output->original) == 0;
    if (!output->existed && errno != ENOENT)
        return -errno;
    int links = locate(output);
    if (links < 0)
        return links;
    if (output->existed && (!S_ISREG(output->original.st_mode) || is_in_proc(output)))
        return open_stream(output);
    int result = output->existed || links ? confirm_with_kernel(output) : 0;
    if (result < 0)
        return result;
    output->writer = writer_open(-1);
    writer_add(output->writer, (struct write_job){.put = try_file, .context = output});
    return writer_wait(output->writer, UINT64_MAX);
}

struct output *output_open(const char *path, FILE *fallback, struct error *error)
{
    struct output *output =
        arena_new_owner(struct output, .stream = -1, .directory = -1, .appended = -1);
    if (!path || text_equal(path, "-")) {
        output->path = fallback == stderr ? "to standard error" : "to standard output";
        output->stream = fileno(fallback);
        output->writer = writer_open(output->stream);
        return output;
    }
    output->path = arena_strdup(&output->arena, path);
    int result = open_path(output);
    if (!result)
        return output;
    explain(output, -result, error);
    output_free(output);
    return NULL;
}

bool output_replaces(const struct output *output)
{
    return output->stream < 0;
}

void output_keep_all(struct output *output)
{
    output->keeps_all = true;
}

static bool wants_color(int stream)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(stream) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}

static void discard_report(struct output *output)
{
    if (output->report)
        fclose(output->report);
    free(output->text);
    output->report = NULL;
    output->text = NULL;
}

FILE *output_begin(struct output *output, struct style *style, struct error *error)
{
    discard_report(output);
    style->color = wants_color(output->stream);
    output->report = open_memstream(&output->text, &output->size);
    if (!output->report)
        explain(output, errno, error);
    return output->report;
}

int output_send(struct output *output, struct error *error)
{
    bool is_whole = !ferror(output->report);
    is_whole &= fclose(output->report) == 0;
    output->report = NULL;
    int result = is_whole ? writer_wait(output->writer, 0) : -ENOMEM;
    if (result < 0)
        return explain(output, -result, error);
    writer_add(output->writer,
               (struct write_job){output->text, output->size, output->stream,
                                  output_replaces(output) ? put_in_file : NULL, output});
    output->text = NULL;
    return 0;
}

bool output_is_behind(const struct output *output)
{
    return writer_backlog(output->writer) > (output_replaces(output) ? 0 : MAX_BACKLOG);
}

int output_wait(struct output *output, struct error *error)
{
    int result = writer_wait(output->writer, UINT64_MAX);
    return result < 0 ? explain(output, -result, error) : 0;
}

int output_commit(struct output *output, struct error *error)
{
    return output_send(output, error) < 0 ? -1 : output_wait(output, error);
}

void output_free(struct output *output)
{
    if (!output)
        return;
    discard_report(output);
    writer_close(output->writer);
    if (output->owns_stream)
        close(output->stream);
    file_close(&output->appended);
    file_close(&output->directory);
    arena_release(&output->arena);
}
