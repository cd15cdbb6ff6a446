#include "proc/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define DELETED " (deleted)"

static bool take_number(char **text, int base, char after, uint64_t *number)
{
    char *end;
    *number = strtoull(*text, &end, base);
    bool valid = end != *text && *end == after;
    *text = end + valid;
    return valid;
}

/* start-end perms offset major:minor inode path */
static bool parse_line(char *line, struct mapping *mapping)
{
    uint64_t major, minor;
    if (!take_number(&line, 16, '-', &mapping->start) ||
        !take_number(&line, 16, ' ', &mapping->end) || strnlen(line, 5) < 5)
        return false;
    mapping->is_writable = line[1] == 'w';
    mapping->has_code = line[2] == 'x';
    line += 5;
    if (!take_number(&line, 16, ' ', &mapping->offset) || !take_number(&line, 16, ':', &major) ||
        !take_number(&line, 16, ' ', &minor) || !take_number(&line, 10, ' ', &mapping->inode))
        return false;
    mapping->device = major << 32 | minor;
    line += strspn(line, " ");
    if (text_ends(line, DELETED))
        line[strlen(line) - strlen(DELETED)] = '\0';
    mapping->path = line;
    return true;
}

static bool is_file(const struct mapping *mapping)
{
    return mapping->inode && *mapping->path == '/';
}

static bool is_own_data(const struct mapping *mapping)
{
    return !mapping->inode && mapping->is_writable && !mapping->has_code;
}

static mapping_vec parse(struct arena *arena, char *text, bool (*is_wanted)(const struct mapping *))
{
    mapping_vec mappings = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        struct mapping mapping = {0};
        if (parse_line(line, &mapping) && is_wanted(&mapping))
            vec_push(arena, &mappings, mapping);
    }
    return mappings;
}

mapping_vec mappings_parse(struct arena *arena, char *text)
{
    return parse(arena, text, is_file);
}

mapping_vec mappings_read_data(struct arena *arena, const struct process *process)
{
    return parse(arena, process_read_file(arena, process, "maps", NULL), is_own_data);
}

static int program_first(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    if (a->is_executable != b->is_executable)
        return ORDER(b->is_executable, a->is_executable);
    /* Libraries are mapped downwards, so this is the order in which they were loaded. */
    return a->has_code != b->has_code ? ORDER(b->has_code, a->has_code) : ORDER(b->start, a->start);
}

static int advise_privileges(struct error *error)
{
    if (error->code == EACCES || error->code == EPERM)
        error_advise(error, "run with sudo, or grant CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH and "
                            "CAP_CHECKPOINT_RESTORE");
    return -1;
}

int mappings_read_all(struct arena *arena, const struct process *process, mapping_vec *mappings,
                      struct error *error)
{
    char *text = process_read_file(arena, process, "maps", NULL);
    if (!text) {
        error_set(error, errno, "cannot read its memory map");
        return advise_privileges(error);
    }
    *mappings = mappings_parse(arena, text);
    struct stat program = {0};
    stat(arena_printf(arena, "/proc/%d/exe", process_live_thread(process)), &program);
    vec_each(mapping, mappings)
        mapping->is_executable = mapping->inode == program.st_ino;
    vec_sort(mappings, program_first);
    return 0;
}

int mappings_read(struct arena *arena, const struct process *process, mapping_vec *mappings,
                  struct error *error)
{
    mapping_vec all = {0};
    int status = mappings_read_all(arena, process, &all, error);
    *mappings = (mapping_vec){0};
    vec_each(mapping, &all)
        if (mapping->has_code)
            vec_push(arena, mappings, *mapping);
    return status;
}

/* Without CAP_CHECKPOINT_RESTORE only paths are left, and one may lead to another file by now. */
static int open_by_path(const struct process *process, const struct mapping *mapping)
{
    int root = process_open_file(process, "root", O_PATH | O_DIRECTORY);
    int fd = root < 0 ? -1 : file_open_in_root(root, mapping->path);
    file_close(&root);
    return fd;
}

int mapping_open(const struct process *process, const struct mapping *mapping, struct error *error)
{
    char path[96];
    int thread = process_live_thread(process);
    snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread, mapping->start,
             mapping->end);
    int fd = file_open_regular(AT_FDCWD, path);
    int code = -fd;
    snprintf(path, sizeof(path), "/proc/%d/exe", thread);
    if (fd < 0) {
        fd = mapping->is_executable ? file_open_regular(AT_FDCWD, path)
                                    : open_by_path(process, mapping);
        /* The file may have been replaced, or the process may have exec'd, since maps was read. */
        struct stat status;
        if (fd >= 0 && (fstat(fd, &status) < 0 || status.st_ino != mapping->inode))
            file_close(&fd);
    }
    if (fd >= 0)
        return fd;
    error_set(error, code, "cannot open %s", mapping->path);
    return advise_privileges(error);
}
